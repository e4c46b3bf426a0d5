#include "server/checkpoint/particles.h"

#include <errno.h>

#include "body/particles.h"
#include "protocol/color.h"
#include "protocol/value.h"
#include "server/checkpoint/assets.h"

/* Appends it with its NUL. */
static void write_ramp(struct buffer *text, const struct ramp *ramp)
{
    for (int i = 0; i < ramp->count; i++) {
        const float *color = ramp->colors[i];
        color_write(text, &RASTERD_RGBA(color[0], color[1], color[2], color[3]));
        buffer_append(text, "@", 1);
        number_write(text, ramp->offsets[i], i + 1 < ramp->count ? " " : "");
    }
    buffer_append(text, "", 1);
}

static struct rasterd_vector vector_of(const float values[3])
{
    return RASTERD_VECTOR(values[0], values[1], values[2]);
}

/* All but the lists. */
static struct rasterd_particles keys_of(const char *name, const struct particles *particles)
{
    const struct emitter *emitter = &particles->emitter;
    return (struct rasterd_particles){
        .name = name,
        .rate = RASTERD_NUMBER(particles->births.eras[0].rate),
        .life = RASTERD_SECONDS(emitter->life),
        .vary = RASTERD_NUMBER(emitter->vary),
        .extent = vector_of(emitter->extent),
        .region = emitter->round ? RASTERD_REGION_BALL : RASTERD_REGION_BOX,
        .velocity = vector_of(emitter->velocity),
        .spread = vector_of(emitter->spread),
        .gravity = vector_of(emitter->gravity),
        .drag = RASTERD_NUMBER(emitter->drag),
        .sway = RASTERD_NUMBER(emitter->sway),
        .gust = RASTERD_NUMBER(emitter->gust),
        .frequency = RASTERD_NUMBER(emitter->frequency),
        .shape = (enum rasterd_particle_shape)(emitter->shape + 1),
        .texture = particles->texture ? "map" : "",
        .tumble = RASTERD_NUMBER(emitter->tumble),
        .streak = RASTERD_SECONDS(emitter->streak),
        .blend = (enum rasterd_particle_blend)(emitter->blend + 1),
        .lit = RASTERD_SWITCH(emitter->lit),
        .trail = RASTERD_SWITCH(particles->trail),
        .frame = vector_of(particles->frame),
        .seed = RASTERD_INTEGER(emitter->seed),
    };
}

static void save_keys(struct writer *writer, struct rasterd_particles keys)
{
    writer_add_command(writer, &(struct command){&verbs[VERB_PARTICLES], .particles = keys});
}

void particles_save(struct writer *writer, const struct scene_object *node)
{
    const struct particles *particles = particles_of(node->node.body);
    const struct emitter *emitter = &particles->emitter;
    struct rasterd_particles keys = keys_of(node->entry.key->name, particles);
    double sizes[LIMIT_PARTICLE_STOPS];
    for (int i = 0; i < emitter->size_count; i++)
        sizes[i] = emitter->sizes[i];
    keys.size = (struct rasterd_points){sizes, (size_t)emitter->size_count};
    struct buffer text = {0};
    write_ramp(&text, &emitter->color);
    const size_t palette = text.length;
    write_ramp(&text, &emitter->palette);
    if (particles->texture)
        asset_save(writer, "map", particles->texture);
    if (text.failed) {
        writer->error = -ENOMEM;
    } else {
        keys.color = text.data;
        keys.palette = keys.color + palette;
        save_keys(writer, keys);
    }
    buffer_finish(&text);

    const struct births *births = &particles->births;
    for (const struct era *era = births->eras + 1; era < births->eras + births->era_count; era++)
        save_keys(writer, (struct rasterd_particles){keys.name, .rate = RASTERD_NUMBER(era->rate),
                                                     .at = RASTERD_NUMBER(era->start)});
    for (const struct burst *burst = births->bursts; burst < births->bursts + births->burst_count; burst++)
        save_keys(writer, (struct rasterd_particles){keys.name, .burst = RASTERD_INTEGER(burst->count),
                                                     .at = RASTERD_NUMBER(burst->time)});
}
