#include "gallery.h"

#include <stdlib.h>
#include <string.h>

/* The share of a triangle, along its edges, in which single precision may decide either way. */
#define MARGIN 2e-3

static int load(void *data, struct work *work)
{
    struct gallery *gallery = data;
    const struct prop *props = gallery->props;
    for (size_t i = 0; i < gallery->view.instance_count; i++) {
        struct mesh_arrays arrays = shape_arrays(props[i].shape);
        if (i > 0 && props[i].shape == props[i - 1].shape)
            gallery->meshes[i] = mesh_ref(gallery->meshes[i - 1]);
        else
            assert_int_equal(mesh_create(&arrays, &gallery->budget, work, &gallery->meshes[i]), 0);
        gallery->instances[i] = (struct instance){gallery->meshes[i], &props[i].material};
        memcpy(gallery->instances[i].transform, props[i].transform, sizeof props[i].transform);
    }
    return 0;
}

struct gallery *gallery_create(const struct prop *props, size_t count, int threads)
{
    struct gallery *gallery = allocate(1, sizeof *gallery);
    *gallery = (struct gallery){.pool = pool_create(NULL, threads),
                                .view = stage_of(NULL, 0, 1).view,
                                .instances = allocate(count + 1, sizeof(struct instance)),
                                .meshes = allocate(count + 1, sizeof(struct mesh *)),
                                .props = props};
    assert_non_null(gallery->pool);
    budget_init(&gallery->budget, NULL, SIZE_MAX);
    gallery->view.instances = gallery->instances;
    gallery->view.instance_count = count;
    gallery->view.light_count = 0;
    pool_run(gallery->pool, load, gallery);
    return gallery;
}

void gallery_destroy(struct gallery *gallery)
{
    for (size_t i = 0; i < gallery->view.instance_count; i++)
        mesh_unref(gallery->meshes[i]);
    assert_int_equal(gallery->budget.used, 0);
    pool_destroy(gallery->pool);
    free(gallery->meshes);
    free(gallery->instances);
    free(gallery);
}

static int open_once(void *data, struct work *work)
{
    struct gallery *gallery = data;
    int error = world_create(&gallery->frame, gallery->isa, &gallery->budget, work, &gallery->world);
    if (error)
        return error;
    struct caster caster = {gallery->world, work};
    gallery->seed = 12345;
    gallery->visit(gallery, &caster);
    world_destroy(gallery->world);
    return caster.error;
}

void gallery_tour(struct gallery *gallery, void (*visit)(struct gallery *gallery, struct caster *caster))
{
    assert_int_equal(frame_init(&gallery->frame, &gallery->view, &gallery->budget), 0);
    gallery->visit = visit;
    for (gallery->isa = 0; gallery->isa < ISA_COUNT; gallery->isa++)
        if (isa_supported(gallery->isa))
            assert_int_equal(pool_run(gallery->pool, open_once, gallery), 0);
    frame_finish(&gallery->frame);
}

void gallery_corners(const struct gallery *gallery, const struct hit *hit, struct vector corners[3])
{
    cluster_triangle(hit->cluster, hit->triangle, corners);
    for (int k = 0; k < 3; k++)
        corners[k] =
            placement_apply(&gallery->world->placements[hit->instance - gallery->instances], corners[k]);
}

static struct vector point_of(const struct gallery *gallery, const struct hit *hit)
{
    struct vector corners[3];
    gallery_corners(gallery, hit, corners);
    return vector_step(vector_step(corners[0], vector_sub(corners[1], corners[0]), hit->u),
                       vector_sub(corners[2], corners[0]), hit->v);
}

static size_t roll(struct gallery *gallery, size_t count)
{
    return (size_t)(random_unit(&gallery->seed) * (double)count);
}

struct hit gallery_pick(struct gallery *gallery, struct vector *point)
{
    struct hit hit = {.instance = &gallery->instances[roll(gallery, gallery->view.instance_count)]};
    hit.cluster = &hit.instance->mesh->clusters[roll(gallery, hit.instance->mesh->cluster_count)];
    hit.triangle = (int)roll(gallery, hit.cluster->triangle_count);
    hit.u = random_unit(&gallery->seed);
    hit.v = (1 - hit.u) * random_unit(&gallery->seed);
    *point = point_of(gallery, &hit);
    return hit;
}

struct vector gallery_direction(struct gallery *gallery)
{
    double values[3];
    for (int k = 0; k < 3; k++)
        values[k] = random_unit(&gallery->seed) - 0.5;
    return vector_unit(vector_of_doubles(values));
}

/* By Cramer's rule. Gives the least of the three weights, which is negative beside the triangle. */
static double intersect(const struct gallery *gallery, const struct ray *ray, struct hit *hit)
{
    struct vector corners[3];
    gallery_corners(gallery, hit, corners);
    struct vector first = vector_sub(corners[1], corners[0]), second = vector_sub(corners[2], corners[0]);
    struct vector normal = vector_cross(first, second), from = vector_sub(ray->origin, corners[0]);
    double facing = vector_dot(normal, ray->direction);
    if (!(fabs(facing) > 1e-12 * vector_span(first) * vector_span(second)))
        return -1;
    double u = vector_dot(vector_cross(from, second), ray->direction) / facing;
    double v = vector_dot(vector_cross(first, from), ray->direction) / facing;
    hit->distance = -vector_dot(normal, from) / facing;
    hit->back = (facing > 0) != gallery->world->placements[hit->instance - gallery->instances].mirrored;
    return fmin(fmin(u, v), 1 - u - v);
}

static bool may_meet(const struct ray *ray, const struct hit *hit)
{
    return hit->distance > ray->near && hit->distance < ray->far &&
           (!hit->back || ray->kind == RAY_LIGHT || hit->instance->material->two_sided);
}

bool gallery_judge(const struct gallery *gallery, const struct ray *ray, const struct hit *hit,
                   double tolerance)
{
    double surely = INFINITY, perhaps = INFINITY;
    for (size_t i = 0; i < gallery->view.instance_count; i++) {
        struct hit other = {.instance = &gallery->instances[i]};
        for (size_t j = 0; j < other.instance->mesh->cluster_count; j++) {
            other.cluster = &other.instance->mesh->clusters[j];
            for (other.triangle = 0; other.triangle < other.cluster->triangle_count; other.triangle++) {
                double inside = intersect(gallery, ray, &other);
                if (inside > -MARGIN && may_meet(ray, &other)) {
                    perhaps = fmin(perhaps, other.distance);
                    surely = inside > MARGIN ? fmin(surely, other.distance) : surely;
                }
            }
        }
    }
    double distance = hit->instance ? hit->distance : INFINITY;
    if (!(distance >= perhaps - tolerance && distance <= surely + tolerance))
        fail_msg("%s hits at %.9g, not from %.9g to %.9g", isa_name(gallery->isa), distance, perhaps, surely);
    if (hit->instance) {
        struct hit same = *hit;
        assert_true(intersect(gallery, ray, &same) > -MARGIN && may_meet(ray, &same));
        assert_int_equal(hit->back, same.back);
        struct vector point = vector_step(ray->origin, ray->direction, distance);
        assert_true(vector_length(vector_sub(point_of(gallery, hit), point)) <= tolerance);
    }
    return surely <= perhaps + tolerance;
}
