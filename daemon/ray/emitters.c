#include "ray/emitters.h"

#include <errno.h>

#include "mesh/slices.h"

static const struct placement *placement_of(const struct world *world, const struct instance *instance)
{
    return &world->placements[instance - world->frame->view->instances];
}

/* Its brightness times half the area of its box. */
static double power_of(const struct world *world, const struct instance *instance)
{
    const struct material *material = instance->material;
    double brightness = vector_span(vector_of_floats(material->emissive)) / 3;
    if (material->shading != SHADING_PBR || brightness == 0 || material->wireframe > WIREFRAME_OVER ||
        material->wireframe == WIREFRAME_ALL || !instance->mesh->cluster_count)
        return 0;
    const struct vector *columns = placement_of(world, instance)->columns;
    const float *half = instance->mesh->bounds.half;
    double area = 0;
    for (int k = 0, next = 1; k < 3; k++, next = (k + 1) % 3)
        area += 4 * vector_length(vector_cross(columns[k], columns[next])) * half[k] * half[next];
    return area < 1e60 ? area * (brightness > 1 ? pow(brightness, 2.2) : brightness) : 0;
}

int emitters_init(struct emitters *emitters, const struct world *world, struct budget *budget,
                  struct work *work)
{
    const struct view *view = world->frame->view;
    *emitters = (struct emitters){.world = world};
    size_t capacity = 0;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        double power = power_of(world, &view->instances[i]);
        if (power > 0) {
            if (budget_reserve(budget, &emitters->all, &capacity, emitters->count + 1,
                               sizeof *emitters->all) < 0)
                return -ENOMEM;
            emitters->power += power;
            emitters->all[emitters->count++] = (struct emitter){i, emitters->power};
        }
        error = slice_yield(work, i);
    }
    return error;
}

void emitters_finish(struct emitters *emitters)
{
    budget_free(emitters->all);
}

static void place_corners(const struct world *world, const struct hit *hit, struct vector corners[3])
{
    cluster_triangle(hit->cluster, hit->triangle, corners);
    for (int k = 0; k < 3; k++)
        corners[k] = placement_apply(placement_of(world, hit->instance), corners[k]);
}

double emitters_area(const struct emitters *emitters, const struct hit *hit)
{
    double power = power_of(emitters->world, hit->instance);
    if (power == 0)
        return INFINITY;
    struct vector corners[3];
    place_corners(emitters->world, hit, corners);
    double area =
        vector_length(vector_cross(vector_sub(corners[1], corners[0]), vector_sub(corners[2], corners[0]))) /
        2;
    return area * hit->cluster->triangle_count * (double)hit->instance->mesh->cluster_count *
           emitters->power / power;
}

/* Takes a whole number below `count` from a roll, and leaves a roll. */
static size_t take(double *roll, size_t count)
{
    double scaled = fmin(fmax(*roll, 0), 1 - 0x1p-30) * (double)count;
    *roll = scaled - floor(scaled);
    return (size_t)scaled;
}

struct spark emitters_pick(const struct emitters *emitters, const double rolls[2])
{
    double roll = rolls[0] * emitters->power;
    size_t low = 0;
    for (size_t high = emitters->count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (emitters->all[middle].power > roll)
            high = middle;
        else
            low = middle + 1;
    }
    double before = low ? emitters->all[low - 1].power : 0;
    roll = (roll - before) / (emitters->all[low].power - before);

    struct hit hit = {.instance = &emitters->world->frame->view->instances[emitters->all[low].instance]};
    hit.cluster = &hit.instance->mesh->clusters[take(&roll, hit.instance->mesh->cluster_count)];
    hit.triangle = (int)take(&roll, hit.cluster->triangle_count);
    hit.u = (float)(sqrt(roll) * rolls[1]);
    hit.v = (float)(sqrt(roll) * (1 - rolls[1]));
    struct vector corners[3];
    place_corners(emitters->world, &hit, corners);
    struct vector position = vector_step(vector_step(corners[0], vector_sub(corners[1], corners[0]), hit.u),
                                         vector_sub(corners[2], corners[0]), hit.v);
    double side = placement_of(emitters->world, hit.instance)->mirrored ? -1 : 1;
    return (struct spark){hit, position, vector_scale(vector_face_normal(corners), side),
                          emitters_area(emitters, &hit)};
}

struct vector emitted_at(const struct site *site)
{
    bool shines = !site->hit.back || site->material->two_sided;
    return vector_scale(site->emissive, shines ? 1 - site->material->reflect : 0);
}

struct vector emitters_toward(const struct emitters *emitters, const struct spark *spark,
                              struct vector direction, struct site *site)
{
    struct hit hit = spark->hit;
    hit.back = vector_dot(spark->front, direction) < 0;
    if (!(spark->area > 0) || (hit.back && !hit.instance->material->two_sided))
        return (struct vector){0};
    struct ray ray = {spark->position, vector_scale(direction, -1), 0, INFINITY, RAY_LIGHT};
    site_at(emitters->world, &ray, &hit, (struct beam){0}, site);
    return vector_scale(emitted_at(site), site->alpha);
}
