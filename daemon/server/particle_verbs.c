#include "server/particle_verbs.h"

#include <errno.h>

#include "body/particles.h"
#include "protocol/paint.h"
#include "server/motion_verbs.h"
#include "server/particle_presets.h"
#include "server/scene_verbs_keys.h"

SAME_ORDER(RASTERD_PARTICLE_SHAPE_POINT, SPRITE_POINT);
SAME_ORDER(RASTERD_PARTICLE_BLEND_GLOW, SPRITE_GLOW);

static void set_floats(float to[3], struct rasterd_vector from)
{
    if (from.given)
        memcpy(to, (float[3]){(float)from.x, (float)from.y, (float)from.z}, 3 * sizeof(float));
}

static int set_ramp(struct ramp *ramp, const char *text, const char *key, struct refusal *refusal)
{
    if (!text)
        return 0;
    struct rasterd_stop stops[LIMIT_PARTICLE_STOPS];
    struct rasterd_gradient gradient = {.stops = stops};
    if (stops_parse(scan_of(text), stops, LIMIT_PARTICLE_STOPS, &gradient.count, refusal) < 0)
        return refuse(refusal, "particles %s=: %s", key, refusal->message);
    double offsets[LIMIT_PARTICLE_STOPS];
    gradient_offsets(&gradient, offsets);
    ramp->count = (int)gradient.count;
    for (int i = 0; i < ramp->count; i++) {
        ramp->offsets[i] = (float)offsets[i];
        set_rgba(ramp->colors[i], stops[i].color);
    }
    return 0;
}

static int set_sizes(struct emitter *emitter, struct rasterd_points sizes, struct refusal *refusal)
{
    if (!sizes.values)
        return 0;
    if (!sizes.count || (sizes.percent && memchr(sizes.percent, 1, sizes.count)))
        return refuse(refusal, "particles size=: expected from 1 to %d plain numbers", LIMIT_PARTICLE_STOPS);
    emitter->size_count = (int)sizes.count;
    for (size_t i = 0; i < sizes.count; i++)
        emitter->sizes[i] = (float)sizes.values[i];
    return 0;
}

static void set_movement(struct emitter *emitter, const struct rasterd_particles *keys)
{
    if (keys->life.given)
        emitter->life = keys->life.seconds;
    if (keys->region)
        emitter->round = keys->region == RASTERD_REGION_BALL;
    if (keys->seed.given)
        emitter->seed = (uint32_t)keys->seed.value;
    set_float(&emitter->vary, keys->vary);
    set_floats(emitter->extent, keys->extent);
    set_floats(emitter->velocity, keys->velocity);
    set_floats(emitter->spread, keys->spread);
    set_floats(emitter->gravity, keys->gravity);
    set_float(&emitter->drag, keys->drag);
    set_float(&emitter->sway, keys->sway);
    set_float(&emitter->gust, keys->gust);
    set_float(&emitter->frequency, keys->frequency);
    set_float(&emitter->tumble, keys->tumble);
}

/* All but those that say when particles are born. */
static int set_keys(struct particles *particles, const struct rasterd_particles *keys, struct image *texture,
                    struct refusal *refusal)
{
    struct emitter *emitter = &particles->emitter;
    set_movement(emitter, keys);
    if (keys->shape)
        emitter->shape = (enum sprite_shape)(keys->shape - 1);
    if (keys->blend)
        emitter->blend = (enum sprite_blend)(keys->blend - 1);
    if (keys->streak.given)
        emitter->streak = (float)keys->streak.seconds;
    if (keys->texture) {
        image_unref(particles->texture);
        particles->texture = *keys->texture ? image_ref(texture) : NULL;
    }
    set_switch(&emitter->lit, keys->lit);
    set_switch(&particles->trail, keys->trail);
    set_floats(particles->frame, keys->frame);
    int error = set_sizes(emitter, keys->size, refusal);
    if (!error)
        error = set_ramp(&emitter->color, keys->color, "color", refusal);
    return error ? error : set_ramp(&emitter->palette, keys->palette, "palette", refusal);
}

static int set_preset(struct particles *particles, enum rasterd_preset preset, struct refusal *refusal)
{
    const struct rasterd_particles plain = particle_preset(RASTERD_PRESET_PLAIN),
                                   keys = particle_preset(preset);
    particles->births = births_steady(keys.rate.value);
    int error = set_keys(particles, &plain, NULL, refusal);
    return error ? error : set_keys(particles, &keys, NULL, refusal);
}

/* The same in every run of the daemon, and small enough for `seed=`. */
static uint32_t seed_of(const char *name)
{
    uint32_t seed = 0;
    for (; *name; name++)
        seed = (seed * 131 + (unsigned char)*name) % 16777213;
    return seed;
}

static bool is_frozen(const struct scene *scene, const struct scene_object *node)
{
    for (; node; node = scene_get(scene, node->parent))
        if (node->node.motion && node->node.motion->playback.frozen)
            return true;
    return false;
}

/* What a command knows of its node's time. One that is frozen or being set has no `now`, which is then 0. */
struct reading {
    double now;
    bool runs;
};

static void add_births(struct births *births, const struct rasterd_particles *keys, struct reading clock,
                       bool fresh)
{
    const double at = given_or(keys->at, clock.now);
    if (fresh && (keys->burst.given || keys->at.given)) {
        const double rate = births_rate(births);
        *births = births_steady(0);
        if (!keys->burst.given)
            births_set_rate(births, at, rate);
    }
    if (keys->rate.given && (keys->at.given || (clock.runs && !fresh))) {
        births_set_rate(births, at, keys->rate.value);
    } else if (keys->rate.given) {
        births->era_count = 1;
        births->eras[0].rate = keys->rate.value;
    }
    if (keys->burst.given && !clock.runs && !keys->at.given)
        births->burst_count = 0;
    if (keys->burst.given)
        births_add_burst(births, at, (uint32_t)keys->burst.value);
}

/* Where only what came before this command is too much, that goes. */
static int fit_births(struct particles *particles, const struct rasterd_particles *keys,
                      struct refusal *refusal)
{
    struct births *births = &particles->births;
    const double life = particles->emitter.life;
    if (births_capacity(births, life) > LIMIT_PARTICLES) {
        const struct burst last = births->bursts[max_int(births->burst_count - 1, 0)];
        *births = births_steady(births_rate(births));
        if (keys->burst.given)
            births_add_burst(births, last.time, last.count);
    }
    const uint64_t capacity = births_capacity(births, life);
    if (capacity > LIMIT_PARTICLES)
        return refuse(refusal, "particles: rate= times life=, plus burst=, makes %llu alive; the limit is %d",
                      (unsigned long long)capacity, LIMIT_PARTICLES);
    return 0;
}

/* A node that has no clock yet starts one, whatever those above it do. */
static int start_clock(struct scene *scene, const char *name, int64_t now)
{
    struct scene_object *node = scene_edit(scene, SCENE_NODE, name);
    if (!node || node->node.motion)
        return node ? 0 : -ENOMEM;
    struct motion *motion = motion_verbs_edit(scene, node, now);
    if (motion)
        motion->playback.epoch = (double)now / NS_PER_S;
    return motion ? 0 : -ENOMEM;
}

int particle_verbs_apply(struct scene *scene, const struct command *command,
                         const struct scene_inputs *inputs, struct refusal *refusal)
{
    const struct rasterd_particles *keys = &command->particles;
    const struct scene_object *node = scene_find(scene, SCENE_NODE, keys->name);
    const struct particles *old = node ? particles_of(node->node.body) : NULL;
    const bool fresh = !old || keys->preset;
    const double old_life = old ? old->emitter.life : 0;
    if (keys->at.given && !fresh && !keys->rate.given && !keys->burst.given)
        return refuse(refusal, "particles at=: it needs rate= or burst=");
    struct particles *particles = particles_create(scene_budget(scene), old);
    if (!particles)
        return -ENOMEM;
    if (!old)
        particles->emitter.seed = seed_of(keys->name);
    int error = start_clock(scene, keys->name, inputs->now);
    if (!error && fresh)
        error =
            set_preset(particles, keys->preset ? keys->preset : particle_preset_named(keys->name), refusal);
    if (!error)
        error = set_keys(particles, keys, inputs->maps[MAP_COLOR], refusal);
    if (error) {
        body_unref(&particles->body);
        return error;
    }
    error = scene_verbs_set_body(scene, command, &particles->body, inputs->now, refusal);
    if (error)
        return error;

    node = scene_find(scene, SCENE_NODE, keys->name);
    struct reading clock = {.runs = !is_frozen(scene, node) && !keys->epoch.given && !keys->time.given};
    if (clock.runs)
        clock.now = (double)inputs->now / NS_PER_S - node->node.motion->playback.epoch;
    add_births(&particles->births, keys, clock, fresh);
    /* A checkpoint is read with no time of its own. */
    if (clock.runs && !fresh && inputs->now)
        births_forget(&particles->births, clock.now - old_life);
    return fit_births(particles, keys, refusal);
}
