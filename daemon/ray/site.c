/* Where a site is, and how rays leave it. */
#include "ray/lanes.h"
#include "ray/site_parts.h"

/* Bounds on rounding, as shares of a coordinate: in the mesh, where rays are floats, and in view space. */
#define MESH_ROUNDING 0x1p-19
#define VIEW_ROUNDING 0x1p-44
/* As shares of an instance's size: one this thin is flat, and the world gives it a thickness below that. */
#define FLAT 0x1p-30
#define FLAT_GAP 0x1p-25
/* A site keeps this many gaps from its triangle's edges, or in a corner it might lie behind the next wall. */
#define EDGE_GAPS 4
/* The sine of the angle between a face and its normals past which it stands for no smooth surface. */
#define MOST_LEAN 0.5
/* And below which it is only rounding. */
#define LEAST_LEAN 0.002

struct beam site_eye_beam(const struct world *world, const struct ray *ray)
{
    const double pixel = 1 / world->frame->focal;
    return world->frame->perspective ? (struct beam){vector_length(ray->origin) * pixel, pixel}
                                     : (struct beam){pixel, 0};
}

static bool is_sighted(const struct frame *frame, const struct ray *ray)
{
    if (!frame->perspective)
        return ray->direction.z > 1 - 1e-12;
    const struct vector aside = vector_cross(ray->origin, ray->direction);
    return ray->direction.z > 0 && vector_span(aside) <= 1e-3 * ray->origin.z;
}

/* The hit's own weights are floats, too coarse for a floor that reaches the horizon. */
static void find_weights(struct site *site, const struct ray *ray, const struct vector edges[2],
                         struct vector area)
{
    const struct vector turn = vector_cross(vector_sub(ray->origin, site->corners[0]), ray->direction);
    const double per_area = -1 / vector_dot(ray->direction, area);
    double u = vector_dot(edges[1], turn) * per_area, v = -vector_dot(edges[0], turn) * per_area;
    if (!(fabs(u - site->hit.u) + fabs(v - site->hit.v) < 0.01)) {
        u = site->hit.u;
        v = site->hit.v;
    }
    site->weights[0] = 1 - u - v;
    site->weights[1] = u;
    site->weights[2] = v;
}

/* `stored` are the corners in the mesh, and `margin` is a distance there. */
static void keep_from_edges(double weights[3], const struct vector stored[3], double margin)
{
    const struct vector edges[3] = {vector_sub(stored[2], stored[1]), vector_sub(stored[0], stored[2]),
                                    vector_sub(stored[1], stored[0])};
    const double area = vector_span(vector_cross(edges[1], edges[2]));
    const double least = min_double(min_double(weights[0], weights[1]), weights[2]);
    if (least * area > (vector_span(edges[1]) + vector_span(edges[2])) * margin)
        return;
    const double per_length = margin / area;
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        weights[k] = max_double(weights[k], min_double(vector_span(edges[k]) * per_length, 0.25));
        sum += weights[k];
    }
    for (int k = 0; k < 3; k++)
        weights[k] *= 1 / sum;
}

static inline double largest_coordinate(const struct vector corners[3])
{
    double largest = 0;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        largest = max_double(max_double(fabs(corners[k].x), fabs(corners[k].y)),
                             max_double(fabs(corners[k].z), largest));
    return largest;
}

/* `otherwise` if it has no direction, or a length out of range. */
static inline struct vector unit_or(struct vector v, struct vector otherwise)
{
    const double square = vector_dot(v, v);
    return isnormal(square) ? vector_scale(v, 1 / sqrt(square)) : otherwise;
}

static void find_place(struct site *site, const struct ray *ray)
{
    const struct placement *placement = site->placement;
    struct vector stored[3];
    cluster_triangle(site->hit.cluster, site->hit.triangle, stored);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        site->corners[k] = placement_apply(placement, stored[k]);
    const struct vector edges[2] = {vector_sub(site->corners[1], site->corners[0]),
                                    vector_sub(site->corners[2], site->corners[0])};
    const struct vector area = vector_cross(edges[0], edges[1]);
    site->face = unit_or(vector_scale(area, vector_dot(area, ray->direction) > 0 ? -1 : 1),
                         vector_scale(ray->direction, -1));

    /* Only what the transform turns across the face counts, so a wall that is scaled thin keeps two sides. */
    const double rounding = MESH_ROUNDING * largest_coordinate(stored);
    site->gap = VIEW_ROUNDING * (largest_coordinate(site->corners) + vector_span(placement->offset));
    const float *half = site->hit.instance->mesh->bounds.half;
    double size = 0;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        site->gap += rounding * fabs(vector_dot(placement->columns[k], site->face));
        size += vector_span(placement->columns[k]) * half[k];
    }
    site->flattened = fabs(placement->volume) * vector_span(vector_of_floats(half)) < FLAT * size;
    if (site->flattened)
        site->gap += FLAT_GAP * size;

    find_weights(site, ray, edges, area);
    keep_from_edges(site->weights, stored, EDGE_GAPS * rounding);
    site->position = site_blend(site, site->corners);
}

/* With a corner in each lane. */
static void find_normals(struct site *site)
{
    if (site->material->shading == SHADING_FLAT) {
        site->normal = site->normals[0] = site->normals[1] = site->normals[2] = site->face;
        return;
    }
    struct triple turned = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const int stream = STREAM_NORMAL + axis;
        const vf32 own = {site_corner_value(site, stream, 0), site_corner_value(site, stream, 1),
                          site_corner_value(site, stream, 2)};
        turned = triple_madd(lanes_spread(site->placement->normal_rows[axis]), own, turned);
    }
    turned = triple_scale(turned, triple_inverse_length(turned) * (site->hit.back ? -1.0F : 1.0F));
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        site->normals[k] = (struct vector){turned.x[k], turned.y[k], turned.z[k]};
    site->normal = unit_or(site_blend(site, site->normals), site->face);
}

void site_at(const struct world *world, const struct ray *ray, const struct hit *hit, struct beam beam,
             struct site *site)
{
    site->hit = *hit;
    site->material = hit->instance->material;
    site->linear = site->material->shading == SHADING_PBR;
    site->placement = &world->placements[hit->instance - world->frame->view->instances];
    site->arrival = ray->direction;
    site->sighted = is_sighted(world->frame, ray);
    site->beam = (struct beam){beam.width + beam.spread * hit->distance, beam.spread};
    find_place(site, ray);
    find_normals(site);
    site_find_look(site);
}

struct ray site_leave(const struct site *site, struct vector direction, enum ray_kind kind)
{
    const double gap = vector_dot(direction, site->face) < 0 ? -site->gap : site->gap;
    return (struct ray){vector_step(site->position, site->face, gap), direction, 0, INFINITY, kind};
}

/*
 * Light that grazes a face starts from the bulge that its corners' tangent planes span (Hanika's remedy).
 * Steeper light needs no help, so the shadows that it casts stay exactly where they are.
 */
struct ray site_shadow_ray(const struct site *site, struct vector direction)
{
    struct ray ray = {vector_step(site->position, site->face, site->gap), direction, 0, INFINITY, RAY_LIGHT};
    double upright = 1;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        upright = min_double(vector_dot(site->normals[k], site->face), upright);
    const double rise = max_double(vector_dot(direction, site->face), 0), lean2 = 1 - upright * upright;
    if (rise * rise >= lean2 - LEAST_LEAN * LEAST_LEAN || upright < 0 || lean2 > MOST_LEAN * MOST_LEAN)
        return ray;
    const double share = min_double(2 - 2 * rise / sqrt(lean2), 1);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const double depth = vector_dot(vector_sub(site->corners[k], site->position), site->normals[k]);
        ray.origin =
            vector_step(ray.origin, site->normals[k], max_double(depth, 0) * site->weights[k] * share);
    }
    return ray;
}
