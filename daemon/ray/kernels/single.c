/* One ray at a time, against a vector of boxes or triangles. */
#include "ray/kernels/crossing.h"

/* A ray in a tree. A distance t there is (lead + t) * unit in view space. */
struct course {
    struct slabs slabs;
    struct shear shear;
    struct heading heading;
    double lead, unit;
    float near, far;
};

struct find {
    uint32_t apex;
    float weights[3];
};

SIMD_INLINE void aim_slabs(struct slabs *slabs, quad origin, quad direction)
{
    slabs_init(slabs, (const quad[]){origin, origin}, (const quad[]){direction, direction});
}

/* False if the ray can't meet the member. */
SIMD_INLINE bool course_init(struct course *course, const struct member *member, const struct ray *ray,
                             double far)
{
    const struct tree *tree = member->tree;
    wide_quad m[4], centre;
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        memcpy(&m[k], member->to_tree[k], sizeof *m);
    memcpy(&centre, tree->centre, sizeof centre);
    wide_quad origin = (m[0] * ray->origin.x + m[1] * ray->origin.y) + (m[2] * ray->origin.z + m[3]);
    wide_quad direction = m[0] * ray->direction.x + m[1] * ray->direction.y + m[2] * ray->direction.z;
    const int depth = depth_axis(direction[0], direction[1], direction[2]);
    const double pace = fabs(direction[depth]), sign = copysign(1, direction[depth]);
    const double lead = (tree->centre[depth] - origin[depth]) * sign - RUN_UP * tree->radius;
    course->unit = 1 / pace;
    course->lead = 0;
    direction *= course->unit;
    if (lead > 0) {
        course->lead = lead;
        origin += direction * lead;
        origin[depth] = tree->centre[depth] - sign * RUN_UP * tree->radius;
    }
    const quad from = __builtin_convertvector(origin, quad), along = __builtin_convertvector(direction, quad);
    const whole_quad close = quad_abs(__builtin_convertvector(origin - centre, quad)) + quad_abs(along) <=
                             (float)(WIDEST_MISS * tree->radius + 2);
    if (!(close[0] & close[1] & close[2]))
        return false;
    course->near = walk_distance(ray->near * JUST_BEYOND * pace - course->lead);
    course->far = walk_distance(far * pace - course->lead);
    aim_slabs(&course->slabs, from, along);
    course->heading = heading_of(depth, sign < 0);
    const int *axes = course->heading.axes;
    course->shear =
        (struct shear){{vf32_splat(from[axes[0]]), vf32_splat(from[axes[1]]), vf32_splat(from[axes[2]])},
                       {vf32_splat(along[axes[0]] * (float)sign), vf32_splat(along[axes[1]] * (float)sign)},
                       vf32_splat((float)sign)};
    return true;
}

/* With a `find`, it gives the nearest hit there and shortens the course to it. */
SIMD_INLINE bool cross_leaf(struct course *course, const struct leaf *leaf, vi32 backs, struct find *find)
{
    struct corner rims[LEAF_PARTS];
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++)
        rims[part] = load_corner(&course->shear, course->heading.axes, leaf->rims, part);
    bool found = false;
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++) {
        const struct corner tips = load_corner(&course->shear, course->heading.axes, leaf->tips, part),
                            others = other_rims(rims, part);
        vf32 weights[3];
        unsigned lanes = vi32_signs(crossing_test(&tips, &rims[part], &others, backs, weights));
        if (!lanes)
            continue;
        const vf32 distances = crossing_distance(&tips, &rims[part], &others, &course->shear);
        lanes &= vi32_signs((distances > course->near) & (distances < course->far));
        found |= lanes != 0;
        for (; find && lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            if (distances[lane] < course->far) {
                course->far = distances[lane];
                *find = (struct find){leaf->apexes[part * SIMD_LANES + lane],
                                      {weights[0][lane], weights[1][lane], weights[2][lane]}};
            }
        }
    }
    return found;
}

void SIMD_NAME(cast_meet)(struct caster *caster, const struct ray *ray, uint32_t number, struct hit *hit)
{
    const struct member *member = &caster->world->forest->members[number];
    const struct instance *instance = &caster->world->frame->view->instances[number];
    struct course course;
    if (!member->faces[ray->kind] ||
        !course_init(&course, member, ray, limit_for(caster->world, member, hit, ray->far)))
        return;
    const vi32 backs = vi32_splat(member->faces[ray->kind] == FACES_BOTH ? -1 : 0);
    struct trail trail;
    struct walk walk = walk_begin(caster, member->tree->forks, &trail);
    struct find find = {0};
    bool found = false;
    for (uint32_t leaf; walk_next(&walk, &course.slabs, course.near, course.far, true, &leaf);)
        found |= cross_leaf(&course, &member->tree->leaves[leaf], backs, &find);
    if (found)
        *hit = hit_of(instance, find.apex, (course.lead + course.far) * course.unit, find.weights);
}

static bool blocks(struct caster *caster, const struct ray *ray, const struct member *member)
{
    struct course course;
    if (!member->faces[ray->kind] || !course_init(&course, member, ray, ray->far))
        return false;
    const vi32 backs = vi32_splat(member->faces[ray->kind] == FACES_BOTH ? -1 : 0);
    struct trail trail;
    struct walk walk = walk_begin(caster, member->tree->forks, &trail);
    for (uint32_t leaf; walk_next(&walk, &course.slabs, course.near, course.far, false, &leaf);)
        if (cross_leaf(&course, &member->tree->leaves[leaf], backs, NULL))
            return true;
    return false;
}

/* False if the ray starts beyond what a hierarchy reaches. */
SIMD_INLINE bool aim_at_forest(struct slabs *slabs, const struct ray *ray)
{
    if (!(vector_span(ray->origin) + vector_span(ray->direction) < 4 * HIERARCHY_REACH))
        return false;
    aim_slabs(slabs, (quad){(float)ray->origin.x, (float)ray->origin.y, (float)ray->origin.z},
              (quad){(float)ray->direction.x, (float)ray->direction.y, (float)ray->direction.z});
    return true;
}

static __attribute__((noinline)) void meet_all(struct caster *caster, const struct ray *ray, struct hit *hit)
{
    struct slabs slabs;
    if (!aim_at_forest(&slabs, ray))
        return;
    struct trail trail;
    struct walk walk = walk_begin(caster, caster->world->forest->forks, &trail);
    float near = walk_distance(ray->near), far = walk_distance(ray->far);
    for (uint32_t number; walk_next(&walk, &slabs, near, far, true, &number);) {
        SIMD_NAME(cast_meet)(caster, ray, number, hit);
        far = walk_distance(horizon_of(caster->world, hit, ray->far));
    }
}

static bool nearest(struct caster *caster, const struct ray *ray, struct hit *hit)
{
    const struct forest *forest = caster->world->forest;
    *hit = (struct hit){.distance = INFINITY};
    if (!caster_step(caster))
        return false;
    if (forest->count == 1)
        SIMD_NAME(cast_meet)(caster, ray, forest->only, hit);
    else if (forest->count)
        meet_all(caster, ray, hit);
    return hit->instance;
}

static enum obstacle obstacle(struct caster *caster, const struct ray *ray)
{
    const struct forest *forest = caster->world->forest;
    if (!caster_step(caster) || !forest->count)
        return OBSTACLE_NONE;
    if (forest->count == 1) {
        const struct member *member = &forest->members[forest->only];
        return !blocks(caster, ray, member) ? OBSTACLE_NONE : member->sheer ? OBSTACLE_SHEER : OBSTACLE_SOLID;
    }
    struct slabs slabs;
    if (!aim_at_forest(&slabs, ray))
        return OBSTACLE_NONE;
    struct trail trail;
    struct walk walk = walk_begin(caster, forest->forks, &trail);
    const float near = walk_distance(ray->near), far = walk_distance(ray->far);
    enum obstacle found = OBSTACLE_NONE;
    for (uint32_t number; walk_next(&walk, &slabs, near, far, false, &number);) {
        const struct member *member = &forest->members[number];
        if ((member->sheer && found) || !blocks(caster, ray, member))
            continue;
        if (!member->sheer)
            return OBSTACLE_SOLID;
        found = OBSTACLE_SHEER;
    }
    return found;
}

const struct cast_kernels SIMD_NAME(cast_kernels) = {nearest, obstacle, SIMD_NAME(cast_bundle)};
