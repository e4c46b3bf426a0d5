/*
 * A bundle of rays goes through the boxes as one thick ray, and meets triangles with a ray in each lane. The
 * arithmetic is that of a single ray, so the hits are the same.
 */
#include "ray/kernels/crossing.h"

#define PARTS (BUNDLE_SIZE / SIMD_LANES)
/* A bundle that touches more than this is much wider than the detail, and single rays cost less. */
#define MOST_LEAVES 48
#define MOST_MEMBERS 24

/* Three coordinates and a distance for each ray. */
struct spread {
    float origins[4][BUNDLE_SIZE];    /* the distance is `near` */
    float directions[4][BUNDLE_SIZE]; /* and here `far` */
};

/* In view space. */
struct sheaf {
    double origins[3][BUNDLE_SIZE], directions[3][BUNDLE_SIZE], near[BUNDLE_SIZE], far[BUNDLE_SIZE];
};

/* The least and the greatest of each row of a spread. */
struct hull {
    vf32 origins[2], directions[2]; /* triples */
};

/* A bundle in a tree. A distance t there is (lead + t) * unit in view space. */
struct flight {
    struct spread spread;
    double leads[BUNDLE_SIZE], units[BUNDLE_SIZE];
    const struct heading *heading;
    vi32 backs;
    struct shear shears[PARTS];
    struct shear middle;       /* a ray from which no other strays further along x and y than */
    vf32 widths[2], flares[2]; /* width + flare * |depth| */
    unsigned found;            /* a bit for each ray */
    uint32_t apexes[BUNDLE_SIZE];
    float weights[3][BUNDLE_SIZE];
};

SIMD_INLINE vf32 extreme(vf32 a, vf32 b, bool greatest)
{
    return greatest ? vf32_max(a, b) : vf32_min(a, b);
}

SIMD_INLINE vf32 extremes(const float values[4][BUNDLE_SIZE], bool greatest)
{
    vf32 rows[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        rows[k] = vf32_load(values[k]);
#pragma GCC unroll 4
        for (int i = SIMD_LANES; i < BUNDLE_SIZE; i += SIMD_LANES)
            rows[k] = extreme(rows[k], vf32_load(&values[k][i]), greatest);
    }
    vf32_transpose(rows);
    vf32 all = extreme(extreme(rows[0], rows[1], greatest), extreme(rows[2], rows[3], greatest), greatest);
#if SIMD_LANES == 8
    all = extreme(all, __builtin_shufflevector(all, all, 4, 5, 6, 7, 0, 1, 2, 3), greatest);
#endif
    return all;
}

SIMD_INLINE struct hull hull_of(const struct spread *spread)
{
    return (struct hull){{extremes(spread->origins, false), extremes(spread->origins, true)},
                         {extremes(spread->directions, false), extremes(spread->directions, true)}};
}

/* False unless the rays all head the same way along each axis, from within a hierarchy's reach. */
SIMD_INLINE bool aim_slabs(struct slabs *slabs, const struct hull *hull)
{
    const vf32 *origins = hull->origins, *directions = hull->directions;
    const vi32 back = directions[0] < 0;
    const vf32 sizes = vf32_abs(origins[0]) + vf32_abs(origins[1]) + (directions[1] - directions[0]);
    if (!triple_all((~back | (directions[1] <= 0)) & (sizes < (float)HIERARCHY_REACH)))
        return false;
    vf32 starts[2], rates[2];
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        const vf32 steepness = vf32_abs(vf32_select(back, directions[side], directions[1 - side]));
        rates[side] = rates_of(vf32_flip(steepness, (vf32)back), vf32_splat(1));
        starts[side] = vf32_select(back, origins[side], origins[1 - side]);
    }
    slabs_init(slabs, starts, rates, (vf32)back,
               vf32_max(triple_reach(origins[0]), triple_reach(origins[1])));
    return true;
}

/* Plain loops over the rays, which the compiler turns into vectors of doubles. */
SIMD_INLINE void transform(const struct member *member, const struct sheaf *restrict sheaf, int axis,
                           double *restrict origins, double *restrict directions)
{
    const double x = member->to_tree[0][axis], y = member->to_tree[1][axis], z = member->to_tree[2][axis];
    const double offset = member->to_tree[3][axis];
    for (int i = 0; i < BUNDLE_SIZE; i++) {
        origins[i] =
            (x * sheaf->origins[0][i] + y * sheaf->origins[1][i]) + (z * sheaf->origins[2][i] + offset);
        directions[i] =
            x * sheaf->directions[0][i] + y * sheaf->directions[1][i] + z * sheaf->directions[2][i];
    }
}

/* The same as walk_distance, for floats. */
SIMD_INLINE void bound_distances(float distances[BUNDLE_SIZE])
{
#pragma GCC unroll 4
    for (int i = 0; i < BUNDLE_SIZE; i += SIMD_LANES)
        vu32_store(&distances[i], (vu32)vf32_clamp(vf32_load(&distances[i]), 0, (float)FURTHEST));
}

/* Takes the rays into a member's tree, along the depth axis of the first. Gives that axis. */
SIMD_INLINE int enter(struct flight *restrict flight, const struct member *member,
                      const struct sheaf *restrict sheaf, const double *restrict far)
{
    const struct tree *tree = member->tree;
    struct spread *spread = &flight->spread;
    double origins[3][BUNDLE_SIZE], directions[3][BUNDLE_SIZE];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        transform(member, sheaf, k, origins[k], directions[k]);
    const int depth = depth_axis(directions[0][0], directions[1][0], directions[2][0]);
    const double sign = copysign(1, directions[depth][0]), centre = tree->centre[depth];
    const double run_up = RUN_UP * tree->radius;
    for (int i = 0; i < BUNDLE_SIZE; i++) {
        const double pace = fabs(directions[depth][i]), gap = (centre - origins[depth][i]) * sign - run_up;
        const double lead = (gap + fabs(gap)) / 2;
        flight->units[i] = 1 / pace;
        flight->leads[i] = lead;
        spread->origins[3][i] = (float)(sheaf->near[i] * JUST_BEYOND * pace - lead);
        spread->directions[3][i] = (float)(far[i] * pace - lead);
    }
    bound_distances(spread->origins[3]);
    bound_distances(spread->directions[3]);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < BUNDLE_SIZE; i++) {
            const double along = directions[k][i] * flight->units[i];
            spread->origins[k][i] = (float)(origins[k][i] + along * flight->leads[i]);
            spread->directions[k][i] = (float)along;
        }
    }
    /* Along the depth axis that sum may have cancelled, and the start is known anyway. */
    const vf32 start = vf32_splat((float)(centre - sign * run_up));
    for (int i = 0; i < BUNDLE_SIZE; i++)
        spread->origins[depth][i] = (float)origins[depth][i];
#pragma GCC unroll 4
    for (int i = 0; i < BUNDLE_SIZE; i += SIMD_LANES)
        vu32_store(&spread->origins[depth][i],
                   (vu32)extreme(vf32_load(&spread->origins[depth][i]), start, sign > 0));
    return depth;
}

/* Whether all the rays are near the tree, and have the same depth axis. NaN is neither. */
SIMD_INLINE bool is_tight(const struct spread *spread, int depth)
{
    vi32 tight = vi32_splat(-1);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
#pragma GCC unroll 4
        for (int i = 0; i < BUNDLE_SIZE; i += SIMD_LANES) {
            tight &= vf32_abs(vf32_load(&spread->origins[k][i])) < WIDEST_MISS;
            tight &= vf32_abs(vf32_load(&spread->directions[k][i])) < (k == depth ? 2.0F : 1.0F);
        }
    }
    return !vi32_signs(~tight);
}

SIMD_INLINE void aim_shears(struct flight *flight, const struct hull *hull, int depth)
{
    const float sign = hull->directions[0][depth];
    flight->heading = heading_of(depth, sign < 0);
    const int *axes = flight->heading->axes;
    const vf32 origin = (hull->origins[0] + hull->origins[1]) / 2;
    const vf32 direction = (hull->directions[0] + hull->directions[1]) / 2;
    const vf32 width = (hull->origins[1] - hull->origins[0]) / 2;
    const vf32 flare = (hull->directions[1] - hull->directions[0]) / 2;
    const float slack = (triple_reach(origin) + triple_reach(width))[0] * HIERARCHY_SLACK;
    flight->middle.sign = vf32_splat(sign);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        flight->middle.origin[k] = vf32_splat(origin[axes[k]]);
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        flight->middle.slopes[k] = vf32_splat(direction[axes[k]] * sign);
        flight->widths[k] = vf32_splat(width[axes[k]] + width[depth] + slack);
        flight->flares[k] = vf32_splat(flare[axes[k]] + HIERARCHY_SLACK);
    }
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const int i = part * SIMD_LANES;
        const struct spread *spread = &flight->spread;
        flight->shears[part] =
            (struct shear){{vf32_load(&spread->origins[axes[0]][i]), vf32_load(&spread->origins[axes[1]][i]),
                            vf32_load(&spread->origins[axes[2]][i])},
                           {vf32_load(&spread->directions[axes[0]][i]) * sign,
                            vf32_load(&spread->directions[axes[1]][i]) * sign},
                           flight->middle.sign};
    }
}

SIMD_INLINE vi32 straddles(vf32 a, vf32 b, vf32 c, vf32 margin)
{
    return (vf32_min(vf32_min(a, b), c) <= margin) & (vf32_max(vf32_max(a, b), c) >= -margin);
}

/* A bit for each triangle whose box, seen along the bundle, overlaps it. */
SIMD_INLINE unsigned sift(const struct flight *flight, const struct leaf *leaf)
{
    struct corner rims[LEAF_PARTS];
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++)
        rims[part] = load_corner(&flight->middle, flight->heading->axes, leaf->rims, part);
    unsigned near = 0;
#pragma GCC unroll 2
    for (int part = 0; part < LEAF_PARTS; part++) {
        const struct corner a = load_corner(&flight->middle, flight->heading->axes, leaf->tips, part);
        const struct corner b = rims[part], c = other_rims(rims, part);
        const vf32 depth = vf32_max(vf32_max(vf32_abs(a.depth), vf32_abs(b.depth)), vf32_abs(c.depth));
        const vi32 used = (a.at[0] != b.at[0]) | (a.at[1] != b.at[1]) | (a.at[2] != b.at[2]);
        near |= vi32_signs(used &
                           straddles(a.x, b.x, c.x, vf32_madd(depth, flight->flares[0], flight->widths[0])) &
                           straddles(a.y, b.y, c.y, vf32_madd(depth, flight->flares[1], flight->widths[1])))
                << part * SIMD_LANES;
    }
    return near;
}

SIMD_INLINE struct corner splat_corner(const struct flight *flight, int part,
                                       const float values[3][LEAF_TRIANGLES], int triangle)
{
    const int *axes = flight->heading->axes;
    return shear_corner(&flight->shears[part], vf32_splat(values[axes[0]][triangle]),
                        vf32_splat(values[axes[1]][triangle]), vf32_splat(values[axes[2]][triangle]));
}

SIMD_INLINE void keep(void *values, vi32 mask, vf32 fresh)
{
    vu32_store(values, (vu32)vf32_select(mask, fresh, (vf32)vu32_load(values)));
}

SIMD_INLINE void cross_triangle(struct flight *flight, const struct leaf *leaf, int triangle)
{
#pragma GCC unroll 2
    for (int part = 0; part < PARTS; part++) {
        const struct corner a = splat_corner(flight, part, leaf->tips, triangle);
        const struct corner b = splat_corner(flight, part, leaf->rims, triangle);
        const struct corner c = splat_corner(flight, part, leaf->rims, triangle ^ LEAF_PAIRS);
        vf32 weights[3];
        vi32 lanes = crossing_test(&a, &b, &c, flight->backs, weights);
        if (!vi32_signs(lanes))
            continue;
        const int first = part * SIMD_LANES;
        float *far = &flight->spread.directions[3][first];
        const vf32 distances = crossing_distance(&a, &b, &c, &flight->shears[part]);
        lanes &= (distances > vf32_load(&flight->spread.origins[3][first])) & (distances < vf32_load(far));
        flight->found |= vi32_signs(lanes) << first;
        keep(far, lanes, distances);
        keep(&flight->apexes[first], lanes, (vf32)vu32_splat(leaf->apexes[triangle]));
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            keep(&flight->weights[k][first], lanes, weights[k]);
    }
}

/* Of distances from 0 up. */
SIMD_INLINE float greatest_of(const float distances[BUNDLE_SIZE])
{
    vf32 most = vf32_load(distances);
#pragma GCC unroll 4
    for (int i = SIMD_LANES; i < BUNDLE_SIZE; i += SIMD_LANES)
        most = vf32_max(most, vf32_load(&distances[i]));
    return ((vf32)vi32_splat(vi32_greatest((vi32)most)))[0];
}

/* False, with the hits as they were, if the rays are better taken one by one. */
static bool meet(struct caster *caster, const struct sheaf *sheaf, const double far[BUNDLE_SIZE],
                 const struct member *member, struct hit hits[BUNDLE_SIZE])
{
    struct flight flight;
    const int depth = enter(&flight, member, sheaf, far);
    const struct hull hull = hull_of(&flight.spread);
    struct slabs slabs;
    if (!is_tight(&flight.spread, depth) || !aim_slabs(&slabs, &hull))
        return false;
    struct trail trail;
    struct walk walk = walk_begin(caster, member->tree->forks, &trail);
    float furthest = hull.directions[1][3];
    int leaves = 0;
    flight.found = 0;
    for (uint32_t place = WALK_ROOT; walk_next(&walk, &slabs, hull.origins[0][3], furthest, &place);
         leaves++) {
        if (leaves == MOST_LEAVES)
            return false;
        if (!leaves) {
            aim_shears(&flight, &hull, depth);
            flight.backs = backs_of(member->faces[RAY_SIGHT]);
            memset(flight.apexes, 0, sizeof flight.apexes);
            memset(flight.weights, 0, sizeof flight.weights);
        }
        const struct leaf *leaf = &member->tree->leaves[place - FORK_LEAF];
        for (unsigned near = sift(&flight, leaf); near; near &= near - 1)
            cross_triangle(&flight, leaf, __builtin_ctz(near));
        furthest = greatest_of(flight.spread.directions[3]);
    }
    caster->effort += 4 * leaves;
    for (unsigned found = flight.found; found; found &= found - 1) {
        const int i = __builtin_ctz(found);
        hits[i] = hit_of(member->instance, flight.apexes[i],
                         (flight.leads[i] + flight.spread.directions[3][i]) * flight.units[i],
                         (const float[]){flight.weights[0][i], flight.weights[1][i], flight.weights[2][i]});
    }
    return true;
}

SIMD_INLINE void gather(struct sheaf *restrict sheaf, struct spread *restrict spread,
                        const struct ray rays[BUNDLE_SIZE])
{
    for (int i = 0; i < BUNDLE_SIZE; i++) {
        sheaf->origins[0][i] = rays[i].origin.x;
        sheaf->origins[1][i] = rays[i].origin.y;
        sheaf->origins[2][i] = rays[i].origin.z;
        sheaf->directions[0][i] = rays[i].direction.x;
        sheaf->directions[1][i] = rays[i].direction.y;
        sheaf->directions[2][i] = rays[i].direction.z;
        sheaf->near[i] = rays[i].near;
        sheaf->far[i] = rays[i].far;
    }
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < BUNDLE_SIZE; i++) {
            spread->origins[k][i] = (float)(k < 3 ? sheaf->origins[k] : sheaf->near)[i];
            spread->directions[k][i] = (float)(k < 3 ? sheaf->directions[k] : sheaf->far)[i];
        }
    }
}

bool SIMD_NAME(cast_bundle)(struct caster *caster, const struct ray rays[BUNDLE_SIZE],
                            struct hit hits[BUNDLE_SIZE])
{
    const struct world *world = caster->world;
    struct sheaf sheaf;
    struct spread spread;
    gather(&sheaf, &spread, rays);
    const struct hull hull = hull_of(&spread);
    struct slabs slabs;
    if (!caster_step(caster) || !forest_of(world)->count || !aim_slabs(&slabs, &hull))
        return false;
    for (int i = 0; i < BUNDLE_SIZE; i++)
        hits[i] = (struct hit){.distance = INFINITY};
    struct trail trail;
    struct walk walk = walk_begin(caster, forest_of(world)->forks, &trail);
    float near = walk_distance(hull.origins[0][3]), furthest = walk_distance(hull.directions[1][3]);
    int members = 0;
    for (uint32_t place = WALK_ROOT; walk_next(&walk, &slabs, near, furthest, &place); members++) {
        if (members == MOST_MEMBERS)
            return false;
        const struct member *member = &forest_of(world)->members[place - FORK_LEAF];
        double far[BUNDLE_SIZE], horizon = 0;
        for (int i = 0; members && i < BUNDLE_SIZE; i++)
            far[i] = limit_for(world, member, &hits[i], sheaf.far[i]);
        if (!meet(caster, &sheaf, members ? far : sheaf.far, member, hits))
            for (int i = 0; i < BUNDLE_SIZE; i++)
                SIMD_NAME(cast_meet)(caster, &rays[i], member, &hits[i]);
        if (walk.top == walk.bottom)
            break;
        for (int i = 0; i < BUNDLE_SIZE; i++) {
            const double own = horizon_of(world, &hits[i], sheaf.far[i]);
            horizon = own > horizon ? own : horizon;
        }
        furthest = walk_distance(horizon);
    }
    return true;
}
