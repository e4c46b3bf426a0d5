#include "body/particles.h"

#include <errno.h>
#include <string.h>

#include "model/pose.h"
#include "model/scene_flat.h"

enum { AGES_MEASURED = 32 };

/* How far a velocity and an acceleration of 1 have carried a particle. */
struct flight {
    double coasted, fallen;
};

static struct flight flight_at(double age, double drag)
{
    if (drag * age < 1e-5)
        return (struct flight){age, age * age / 2};
    const double coasted = -expm1(-drag * age) / drag;
    return (struct flight){coasted, (age - coasted) / drag};
}

/* In the node's units, which a point has none of. */
static double size_at(const struct emitter *emitter, double share)
{
    const double place = share * (emitter->size_count - 1);
    const int below = (int)place, above = min_int(below + 1, emitter->size_count - 1);
    const double size =
        emitter->sizes[below] + (emitter->sizes[above] - emitter->sizes[below]) * (place - below);
    return emitter->shape == SPRITE_POINT ? 0 : size;
}

/* What fades out is faint by then, and few live that long if lives vary. */
static double framed_share(const struct emitter *emitter)
{
    return emitter->color.colors[emitter->color.count - 1][3] > 0 ? 1 : 0.9 - emitter->vary / 4;
}

static int measure(struct body *body, struct budget *budget, struct work *work, struct scene_box *box)
{
    const struct particles *particles = particles_of(body);
    const struct emitter *emitter = &particles->emitter;
    const float *frame = particles->frame;
    for (int k = 0; k < 3; k++) {
        /* A column of puffs is faint at its sides, and far from a box's corners. */
        const double filled = emitter->shape == SPRITE_PUFF && k != 1 ? 0.5 : 1;
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i <= AGES_MEASURED; i++) {
            const double share = framed_share(emitter) * i / AGES_MEASURED;
            const struct flight flight = flight_at(share * (emitter->life + emitter->streak), emitter->drag);
            const double middle = emitter->velocity[k] * flight.coasted + emitter->gravity[k] * flight.fallen;
            const double half = (emitter->extent[k] + size_at(emitter, share)) / 2 +
                                emitter->spread[k] * flight.coasted +
                                (k == 1 ? 0 : emitter->sway + emitter->gust * share);
            low = fmin(low, middle - half * filled);
            high = fmax(high, middle + half * filled);
        }
        const bool given = frame[0] > 0 || frame[1] > 0 || frame[2] > 0;
        box->low[k] = given ? -frame[k] / 2 : (float)low;
        box->high[k] = given ? frame[k] / 2 : (float)high;
    }
    return 0;
}

static double length_of(const float vector[3])
{
    return vector_length(vector_of_floats(vector));
}

/* It is generous, as perspective draws a streak out further than the particle goes. */
static double find_reach(const struct emitter *emitter, const struct image *texture)
{
    if (emitter->streak > 0)
        return INFINITY;
    const struct flight flight = flight_at(emitter->life, emitter->drag);
    double size = 0;
    for (int i = 0; i < emitter->size_count; i++)
        size = fmax(size, emitter->sizes[i]);
    return length_of(emitter->extent) + 2 * (emitter->sway + emitter->gust) +
           (length_of(emitter->velocity) + length_of(emitter->spread)) * flight.coasted +
           length_of(emitter->gravity) * flight.fallen +
           size * (texture ? fmax(1, (double)texture->height / texture->width) : 1);
}

static struct material material_of(const struct particles *particles, const struct material *given)
{
    struct material material = {.shading = SHADING_PHONG, .color = {1, 1, 1, 1}, .alpha = ALPHA_BLEND};
    if (given) {
        material.shading = given->shading == SHADING_UNLIT ? SHADING_UNLIT : SHADING_PHONG;
        memcpy(material.color, given->color, sizeof material.color);
        material.maps[MAP_COLOR] = given->maps[MAP_COLOR];
    }
    struct map *map = &material.maps[MAP_COLOR];
    if (particles->texture)
        map->image = particles->texture;
    map->wrap[0] = map->wrap[1] = WRAP_CLAMP;
    return material;
}

/* The knots lie at fixed times, so that a particle doesn't tremble between them. */
static int follow_trail(const struct showing *showing, struct emission *emission)
{
    const struct pose *pose = showing->flat->pose;
    const struct scene_key *node = showing->node->entry.key;
    const double life = emission->emitter.life, step = life / (TRAIL_KNOTS - 2);
    if (!pose_has_moved(pose, node, life))
        return 0;
    struct trail *trail = emission->trail = budget_alloc(showing->budget, sizeof *trail);
    if (!trail)
        return -ENOMEM;
    trail->step = step;
    trail->first = fmin(fmax(emission->time - ceil(emission->time / step) * step, -step), 0);
    int error = 0;
    for (int i = 0; i < TRAIL_KNOTS && !error; i++) {
        pose_past(pose, node, trail->first + i * step, trail->knots[i]);
        error = work_yield(showing->work);
    }
    return error;
}

/* The time on the timeline so many seconds later, or a little before. */
static int64_t time_after(int64_t time, double seconds)
{
    return seconds * NS_PER_S < (double)TIMELINE_END ? time + (int64_t)(fmax(seconds, 0) * NS_PER_S) : NEVER;
}

static void note_changes(const struct particles *particles, struct showing *showing, double time, bool alive)
{
    const double idle = alive ? 0 : births_next(&particles->births, time) - time;
    const double left = births_end(&particles->births) + particles->emitter.life - time;
    showing->until = time_min(showing->until, time_after(showing->time, idle));
    if (left > 0)
        showing->flat->moment.rest = time_max(showing->flat->moment.rest, time_after(showing->time, left));
}

static int show(struct body *body, struct showing *showing)
{
    const struct particles *particles = particles_of(body);
    const struct emitter *emitter = &particles->emitter;
    struct mesh *mesh;
    struct emission *emission;
    int error = emission_create(showing->budget, showing->work, &mesh, &emission);
    if (error)
        return error;
    const struct camera *given = &scene_settings(showing->flat->scene)->camera.given;
    const bool plays = pose_clock(showing->flat->pose, showing->node->entry.key, &emission->time);
    emission->emitter = *emitter;
    emission->material = material_of(particles, showing->material);
    emission->near = given->near;
    emission->far = given->far > 0 ? given->far : INFINITY;
    emission->reach = find_reach(emitter, emission->material.maps[MAP_COLOR].image);
    emission->capacity = births_capacity(&particles->births, emitter->life);
    emission->brood_count = births_alive(&particles->births, emission->time, emitter->life, emission->broods);
    if (plays)
        note_changes(particles, showing, emission->time, emission->brood_count > 0);
    if (particles->trail && emission->brood_count && (error = follow_trail(showing, emission))) {
        mesh_unref(mesh);
        return error;
    }
    return showing_add(showing, mesh, &emission->material);
}

static void destroy(struct body *body)
{
    struct particles *particles = container_of(body, struct particles, body);
    image_unref(particles->texture);
    budget_free(particles);
}

struct particles *particles_create(struct budget *budget, const struct particles *original)
{
    static const struct body_type type = {
        .kind = BODY_PARTICLES, .destroy = destroy, .measure = measure, .show = show};
    struct particles *made = budget_zalloc(budget, 1, sizeof *made);
    if (!made)
        return NULL;
    body_init(&made->body, &type);
    if (original) {
        made->emitter = original->emitter;
        made->births = original->births;
        made->texture = image_ref(original->texture);
        memcpy(made->frame, original->frame, sizeof made->frame);
        made->trail = original->trail;
    }
    return made;
}
