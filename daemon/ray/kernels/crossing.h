/*
 * The watertight test of Woop, Benthin and Wald, on a vector of triangles or of rays. Corners are sheared so
 * that the ray is the depth axis. A corner lands in one place whichever triangle it is in, and an edge's
 * function is the exact negative of its twin's, so no ray passes between them. Nothing here may be fused.
 */
#pragma once

#include "ray/kernels/walk.h"
#include "ray/pairs.h"

#define LEAF_PARTS (LEAF_TRIANGLES / SIMD_LANES)
/* So that a ray which goes on from a hit's distance can't meet it again through rounding. */
#define JUST_BEYOND (1 + 0x1p-50)
/* A ray starts at most so many of a tree's radii before its centre, so a float holds its origin well. */
#define RUN_UP 2
/* Limits within which no float overflows, of an origin in a tree and of a direction's largest component. */
#define WIDEST_MISS 0x1p40F
#define SLOWEST_PACE 0x1p-80
#define FASTEST_PACE 0x1p120

/* In the order of `struct heading`. Distances in a tree are measured along the depth axis. */
struct shear {
    vf32 origin[3], slopes[2];
    vf32 sign; /* of the direction along the depth axis */
};

/* The depth axis is the last, and the others are so ordered that front faces have a positive area. */
struct heading {
    int axes[3];
};

struct corner {
    vf32 at[3]; /* in the tree, in the order of the heading */
    vf32 x, y, depth;
};

/* Replaces the hit if that instance is nearer. */
void SIMD_NAME(cast_meet)(struct caster *caster, const struct ray *ray, const struct member *member,
                          struct hit *hit);
bool SIMD_NAME(cast_bundle)(struct caster *caster, const struct ray rays[BUNDLE_SIZE],
                            struct hit hits[BUNDLE_SIZE]);

SIMD_INLINE int depth_axis(double x, double y, double z)
{
    x = fabs(x);
    y = fabs(y);
    return fabs(z) > (x > y ? x : y) ? 2 : y > x;
}

SIMD_INLINE const struct heading *heading_of(int depth, bool backward)
{
    static const struct heading all[3][2] = {
        {{{2, 1, 0}}, {{1, 2, 0}}}, {{{0, 2, 1}}, {{2, 0, 1}}}, {{{1, 0, 2}}, {{0, 1, 2}}}};
    return &all[depth][backward];
}

SIMD_INLINE struct corner shear_corner(const struct shear *shear, vf32 x, vf32 y, vf32 z)
{
    const vf32 depth = z - shear->origin[2];
    return (struct corner){{x, y, z},
                           x - shear->origin[0] - shear->slopes[0] * depth,
                           y - shear->origin[1] - shear->slopes[1] * depth,
                           depth};
}

SIMD_INLINE struct corner load_corner(const struct shear *shear, const int axes[3],
                                      const float values[3][LEAF_TRIANGLES], int part)
{
    const int first = part * SIMD_LANES;
    return shear_corner(shear, vf32_load(&values[axes[0]][first]), vf32_load(&values[axes[1]][first]),
                        vf32_load(&values[axes[2]][first]));
}

/* The rims of the other triangle of each pair. */
SIMD_INLINE struct corner other_rims(const struct corner rims[LEAF_PARTS], int part)
{
#if SIMD_LANES == LEAF_TRIANGLES
#define ACROSS(v) __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3)
    return (struct corner){{ACROSS(rims->at[0]), ACROSS(rims->at[1]), ACROSS(rims->at[2])},
                           ACROSS(rims->x),
                           ACROSS(rims->y),
                           ACROSS(rims->depth)};
#else
    return rims[1 - part];
#endif
}

SIMD_INLINE vi32 backs_of(enum faces faces)
{
    return vi32_splat(FACES_FRONT - (int)faces);
}

SIMD_INLINE vf32 edge_function(const struct corner *from, const struct corner *to)
{
    return from->x * to->y - from->y * to->x;
}

/* Gives the lanes in which the ray's line crosses, and the corners' weights times the area. `backs` is a
 * mask. */
SIMD_INLINE vi32 crossing_test(const struct corner *a, const struct corner *b, const struct corner *c,
                               vi32 backs, vf32 weights[3])
{
    weights[0] = edge_function(b, c);
    weights[1] = edge_function(c, a);
    weights[2] = edge_function(a, b);
    const vi32 front = vf32_min(vf32_min(weights[0], weights[1]), weights[2]) >= 0;
    const vi32 back = vf32_max(vf32_max(weights[0], weights[1]), weights[2]) <= 0;
    return (front ^ back) & (front | backs);
}

/*
 * From the plane and not from the weights, so that a floor or a wall is met precisely however large it is.
 * An edge-on plane says nothing, and then the corners' depths bound the distance.
 */
SIMD_INLINE vf32 crossing_distance(const struct corner *a, const struct corner *b, const struct corner *c,
                                   const struct shear *shear)
{
    const vf32 u[3] = {b->at[0] - a->at[0], b->at[1] - a->at[1], b->at[2] - a->at[2]};
    const vf32 v[3] = {c->at[0] - a->at[0], c->at[1] - a->at[1], c->at[2] - a->at[2]};
    const vf32 normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
    const vf32 height = normal[0] * (a->at[0] - shear->origin[0]) +
                        normal[1] * (a->at[1] - shear->origin[1]) + normal[2] * a->depth;
    const vf32 depth = height / (normal[0] * shear->slopes[0] + normal[1] * shear->slopes[1] + normal[2]);
    const vf32 least = vf32_min(vf32_min(a->depth, b->depth), c->depth);
    const vf32 most = vf32_max(vf32_max(a->depth, b->depth), c->depth);
    return vf32_min(vf32_max(depth, least), most) * shear->sign;
}

SIMD_INLINE const struct member *member_hit(const struct world *world, const struct hit *hit)
{
    return &forest_of(world)->members[hit->instance - world->frame->view->instances];
}

/* Nothing further away can replace the hit. */
SIMD_INLINE double horizon_of(const struct world *world, const struct hit *hit, double far)
{
    if (!hit->instance)
        return far;
    const double limit = hit->distance * (1 + SHEER_TIE) + member_hit(world, hit)->lag;
    return limit < far ? limit : far;
}

/* How near a member must be to replace the hit. A tie goes to the solid one, and else to the earlier. */
SIMD_INLINE double limit_for(const struct world *world, const struct member *member, const struct hit *hit,
                             double far)
{
    if (!hit->instance)
        return far;
    const struct member *holder = member_hit(world, hit);
    if (holder->sheer && !member->sheer)
        return horizon_of(world, hit, far);
    if (member->sheer && !holder->sheer)
        return hit->distance * (1 - SHEER_TIE) - member->lag;
    const double limit = hit->distance * (member < holder ? 1 + FOREST_TIE : 1 - FOREST_TIE);
    return limit < far ? limit : far;
}

/* `weights` are those of crossing_test. */
SIMD_INLINE struct hit hit_of(const struct instance *instance, uint32_t apex, double distance,
                              const float weights[3])
{
    const float area = weights[0] + weights[1] + weights[2];
    const float turned[] = {weights[2], weights[0], weights[1], weights[2]};
    const float *second = &turned[2 - apex % 4];
    return (struct hit){
        distance,         instance, apex_cluster(instance->mesh, apex), apex_triangle(apex), second[0] / area,
        second[1] / area, area < 0};
}
