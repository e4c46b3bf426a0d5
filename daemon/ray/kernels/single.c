/* One ray at a time, against a vector of boxes or triangles. */
#include "ray/kernels/crossing.h"

typedef double wide_pair __attribute__((vector_size(16)));
typedef double wide_quad __attribute__((vector_size(32)));

/* A ray in a tree. A distance t there is (lead + t) * unit in view space. */
struct course {
    float origin[4], slopes[4]; /* by the tree's axes */
    const struct heading *heading;
    double lead, unit;
    float sign, near, far;
};

struct find {
    uint32_t apex;
    float weights[3];
};

SIMD_INLINE void aim_slabs(struct slabs *slabs, vf32 origin, vf32 direction, vf32 pace)
{
    const vf32 rates = rates_of(direction, pace);
    slabs_init(slabs, (const vf32[]){origin, origin}, (const vf32[]){rates, rates}, direction,
               triple_reach(origin));
}

/* False if the ray can't meet the member. */
SIMD_INLINE bool course_init(struct course *course, struct slabs *slabs, const struct member *member,
                             const struct ray *ray, double far)
{
    const struct tree *tree = member->tree;
    wide_quad m[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        memcpy(&m[k], member->to_tree[k], sizeof *m);
    wide_quad origin = (m[0] * ray->origin.x + m[1] * ray->origin.y) + (m[2] * ray->origin.z + m[3]);
    const wide_quad direction = m[0] * ray->direction.x + m[1] * ray->direction.y + m[2] * ray->direction.z;
    const int depth = depth_axis(direction[0], direction[1], direction[2]);
    const double pace = fabs(direction[depth]), sign = copysign(1, direction[depth]);
    double lead = (tree->centre[depth] - origin[depth]) * sign - RUN_UP * tree->radius;
    const double unit = 1 / pace;
    const wide_quad along = direction * unit;
    if (lead > 0) {
        origin += along * lead;
        origin[depth] = tree->centre[depth] - sign * RUN_UP * tree->radius;
    } else {
        lead = 0;
    }
    const quad from = __builtin_convertvector(origin, quad),
               slopes = __builtin_convertvector(along * sign, quad);
    const vf32 rough = triple_of(__builtin_convertvector(direction, quad));
    if (!triple_all(vf32_abs(triple_of(from)) < WIDEST_MISS) || !(pace > SLOWEST_PACE && pace < FASTEST_PACE))
        return false;
    aim_slabs(slabs, triple_of(from), rough, triple_reach(rough));
    memcpy(course->origin, &from, sizeof from);
    memcpy(course->slopes, &slopes, sizeof slopes);
    course->heading = heading_of(depth, sign < 0);
    course->lead = lead;
    course->unit = unit;
    course->sign = (float)sign;
    const wide_pair span = (wide_pair){ray->near * JUST_BEYOND, far} * pace - lead;
    const vf32 limits = vf32_clamp((vf32){(float)span[0], (float)span[1]}, 0, (float)FURTHEST);
    course->near = limits[0];
    course->far = limits[1];
    return true;
}

/* With a `find`, it gives the nearest hit there and shortens the course to it. */
SIMD_INLINE bool cross_leaf(struct course *course, const struct leaf *leaf, enum faces faces,
                            struct find *find)
{
    const int *axes = course->heading->axes;
    const struct shear shear = {{vf32_splat(course->origin[axes[0]]), vf32_splat(course->origin[axes[1]]),
                                 vf32_splat(course->origin[axes[2]])},
                                {vf32_splat(course->slopes[axes[0]]), vf32_splat(course->slopes[axes[1]])},
                                vf32_splat(course->sign)};
    struct corner rims[LEAF_PARTS];
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++)
        rims[part] = load_corner(&shear, axes, leaf->rims, part);
    bool found = false;
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++) {
        const struct corner tips = load_corner(&shear, axes, leaf->tips, part),
                            others = other_rims(rims, part);
        vf32 weights[3];
        unsigned lanes = vi32_signs(crossing_test(&tips, &rims[part], &others, backs_of(faces), weights));
        if (!lanes)
            continue;
        const vf32 distances = crossing_distance(&tips, &rims[part], &others, &shear);
        const vi32 within = (distances > course->near) & (distances < course->far);
        lanes &= vi32_signs(within);
        if (!lanes)
            continue;
        found = true;
        if (!find)
            break;
        int lane = __builtin_ctz(lanes);
        while (__builtin_expect(lanes &= lanes - 1, 0))
            lane = distances[__builtin_ctz(lanes)] < distances[lane] ? __builtin_ctz(lanes) : lane;
        course->far = distances[lane];
        *find = (struct find){leaf->apexes[part * SIMD_LANES + lane],
                              {weights[0][lane], weights[1][lane], weights[2][lane]}};
    }
    return found;
}

SIMD_INLINE bool meet(struct caster *caster, const struct ray *ray, const struct member *member, double far,
                      struct hit *hit)
{
    const enum faces faces = member->faces[ray->kind];
    const struct tree *tree = member->tree;
    struct course course;
    struct slabs slabs;
    if (!faces || !course_init(&course, &slabs, member, ray, far))
        return false;
    struct trail trail;
    struct walk walk = walk_begin(caster, tree->forks, &trail);
    struct find find = {0};
    bool found = false;
    for (uint32_t leaf = WALK_ROOT; walk_next(&walk, &slabs, course.near, course.far, &leaf);)
        found |= cross_leaf(&course, &tree->leaves[leaf - FORK_LEAF], faces, &find);
    if (found)
        *hit = hit_of(member->instance, find.apex, (course.lead + course.far) * course.unit, find.weights);
    return found;
}

void SIMD_NAME(cast_meet)(struct caster *caster, const struct ray *ray, const struct member *member,
                          struct hit *hit)
{
    meet(caster, ray, member, limit_for(caster->world, member, hit, ray->far), hit);
}

static bool blocks(struct caster *caster, const struct ray *ray, const struct member *member)
{
    const enum faces faces = member->faces[ray->kind];
    const struct tree *tree = member->tree;
    struct course course;
    struct slabs slabs;
    if (!faces || !course_init(&course, &slabs, member, ray, ray->far))
        return false;
    struct trail trail;
    struct walk walk = walk_begin(caster, tree->forks, &trail);
    for (uint32_t leaf = WALK_ROOT; walk_any(&walk, &slabs, course.near, course.far, &leaf);)
        if (cross_leaf(&course, &tree->leaves[leaf - FORK_LEAF], faces, NULL))
            return true;
    return false;
}

/* False if the ray starts beyond what a hierarchy reaches. */
SIMD_INLINE bool aim_at_forest(struct slabs *slabs, const struct ray *ray)
{
    if (!(vector_span(ray->origin) + vector_span(ray->direction) < 4 * HIERARCHY_REACH))
        return false;
    aim_slabs(slabs, triple_of((quad){(float)ray->origin.x, (float)ray->origin.y, (float)ray->origin.z}),
              triple_of((quad){(float)ray->direction.x, (float)ray->direction.y, (float)ray->direction.z}),
              vf32_splat(1));
    return true;
}

static __attribute__((noinline)) void meet_all(struct caster *caster, const struct ray *ray, struct hit *hit)
{
    struct slabs slabs;
    if (!aim_at_forest(&slabs, ray))
        return;
    struct trail trail;
    struct walk walk = walk_begin(caster, forest_of(caster->world)->forks, &trail);
    float near = walk_distance(ray->near), far = walk_distance(ray->far);
    for (uint32_t leaf = WALK_ROOT; walk_next(&walk, &slabs, near, far, &leaf);) {
        SIMD_NAME(cast_meet)(caster, ray, &forest_of(caster->world)->members[leaf - FORK_LEAF], hit);
        far = walk_distance(horizon_of(caster->world, hit, ray->far));
    }
}

static bool nearest(struct caster *caster, const struct ray *ray, struct hit *hit)
{
    const struct forest *forest = forest_of(caster->world);
    *hit = (struct hit){.distance = INFINITY};
    if (!caster_step(caster))
        return false;
    if (forest->count == 1)
        return meet(caster, ray, &forest->sole, ray->far, hit);
    if (forest->count)
        meet_all(caster, ray, hit);
    return hit->instance;
}

static enum obstacle obstacle(struct caster *caster, const struct ray *ray)
{
    const struct forest *forest = forest_of(caster->world);
    if (!caster_step(caster) || !forest->count)
        return OBSTACLE_NONE;
    if (forest->count == 1) {
        const struct member *member = &forest->sole;
        return !blocks(caster, ray, member) ? OBSTACLE_NONE : member->sheer ? OBSTACLE_SHEER : OBSTACLE_SOLID;
    }
    struct slabs slabs;
    if (!aim_at_forest(&slabs, ray))
        return OBSTACLE_NONE;
    struct trail trail;
    struct walk walk = walk_begin(caster, forest->forks, &trail);
    const float near = walk_distance(ray->near), far = walk_distance(ray->far);
    enum obstacle found = OBSTACLE_NONE;
    for (uint32_t leaf = WALK_ROOT; walk_any(&walk, &slabs, near, far, &leaf);) {
        const struct member *member = &forest->members[leaf - FORK_LEAF];
        if ((member->sheer && found) || !blocks(caster, ray, member))
            continue;
        if (!member->sheer)
            return OBSTACLE_SOLID;
        found = OBSTACLE_SHEER;
    }
    return found;
}

const struct cast_kernels SIMD_NAME(cast_kernels) = {nearest, obstacle, SIMD_NAME(cast_bundle)};
