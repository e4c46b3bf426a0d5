/* Going through a hierarchy with one ray or a bundle: all the children of a fork are tested at once. */
#pragma once

#include "pixel/simd_float.h"
#include "ray/forest.h"

#define FORK_PARTS (FORK_WIDTH / SIMD_LANES)
#define STEPS_PER_YIELD 1024
/* A direction's components count as at least this, which over any distance is within the slack. */
#define LEAST_SLOPE 0x1p-40F
/* Further than any two points of a hierarchy are apart. */
#define FURTHEST 0x1p66

typedef int32_t whole_quad __attribute__((vector_size(16)));
typedef double wide_quad __attribute__((vector_size(32)));

/* Along each axis, no ray is within a box before plane * rate + shift of side 0, or after that of side 1. */
struct slabs {
    vf32 rates[3][2], shifts[3][2];
    size_t entries[3]; /* where in a fork the planes of side 0 are, in bytes */
};

/* Each entry is the bits of a distance, which sort as it does, above a child. */
struct trail {
    uint64_t entries[(FORK_WIDTH - 1) * HIERARCHY_DEPTH + 1];
};

struct walk {
    struct caster *caster;
    const struct fork *forks;
    uint64_t *bottom, *top;
};

/* Counts a step. False once the job has to stop. */
SIMD_INLINE bool caster_step(struct caster *caster)
{
    if (__builtin_expect(++caster->effort < STEPS_PER_YIELD, 1))
        return true;
    if (!caster->error)
        caster->error = work_yield(caster->work);
    caster->effort = caster->error ? STEPS_PER_YIELD : 0;
    return !caster->error;
}

SIMD_INLINE quad quad_abs(quad value)
{
    return (quad)((whole_quad)value & INT32_MAX);
}

SIMD_INLINE quad quad_flip(quad value, quad sign)
{
    return (quad)((whole_quad)value ^ ((whole_quad)sign & INT32_MIN));
}

SIMD_INLINE float reach_of(quad point)
{
    point = quad_abs(point);
    const float most = point[0] > point[1] ? point[0] : point[1];
    return most > point[2] ? most : point[2];
}

/* Brings a distance into the range of a walk. */
SIMD_INLINE float walk_distance(double distance)
{
    distance = distance > 0 ? distance : 0;
    return (float)(distance < FURTHEST ? distance : FURTHEST);
}

/*
 * For rays that all head the same way along each axis. Index 0 has the origin that is furthest ahead and the
 * steepest direction, and index 1 the opposites.
 */
SIMD_INLINE void slabs_init(struct slabs *slabs, const quad origins[2], const quad directions[2])
{
    const float ahead = reach_of(origins[0]), behind = reach_of(origins[1]);
    const float reach = ahead > behind ? ahead : behind;
    const quad slack = quad_flip(reach * HIERARCHY_SLACK - (quad){0}, directions[0]);
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        const quad rates = quad_flip(1 / (quad_abs(directions[side]) + LEAST_SLOPE), directions[side]);
        const quad shifts = (side ? slack - origins[1] : -slack - origins[0]) * rates;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            slabs->rates[k][side] = vf32_splat(rates[k]);
            slabs->shifts[k][side] = vf32_splat(shifts[k]);
        }
    }
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        slabs->entries[k] = (2 * k + (((whole_quad)directions[0])[k] < 0)) * sizeof(float[FORK_WIDTH]);
}

/* Gives a bit for each child that is met between the two distances, and where each is entered. */
SIMD_INLINE unsigned slabs_test(const struct slabs *slabs, const struct fork *fork, vf32 near, vf32 far,
                                uint32_t distances[FORK_WIDTH])
{
    unsigned met = 0;
#pragma GCC unroll 2
    for (int part = 0; part < FORK_PARTS; part++) {
        const char *planes = (const char *)fork->planes + (size_t)part * SIMD_BYTES;
        vf32 in[3], out[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const size_t entry = slabs->entries[k], exit = entry ^ sizeof(float[FORK_WIDTH]);
            in[k] = vf32_madd((vf32)vu32_load(planes + entry), slabs->rates[k][0], slabs->shifts[k][0]);
            out[k] = vf32_madd((vf32)vu32_load(planes + exit), slabs->rates[k][1], slabs->shifts[k][1]);
        }
        const vf32 first = vf32_max(vf32_max(in[0], in[1]), vf32_max(in[2], near));
        const vf32 last = vf32_min(vf32_min(out[0], out[1]), vf32_min(out[2], far));
        vu32_store(&distances[part * SIMD_LANES], (vu32)first);
        met |= vi32_signs(first <= last) << part * SIMD_LANES;
    }
    return met;
}

SIMD_INLINE struct walk walk_begin(struct caster *caster, const struct fork *forks, struct trail *trail)
{
    trail->entries[0] = 0;
    return (struct walk){caster, forks, trail->entries, trail->entries + 1};
}

/* Gives the nearest of two or more children, and leaves the others on the trail with the next on top. */
SIMD_INLINE uint32_t walk_branch(struct walk *walk, const struct fork *fork, unsigned met,
                                 const uint32_t distances[FORK_WIDTH], bool in_order)
{
    uint64_t *const base = walk->top;
    int child = __builtin_ctz(met);
    uint64_t nearest = (uint64_t)distances[child] << 32 | fork->children[child];
    met &= met - 1;
    do {
        child = __builtin_ctz(met);
        const uint64_t entry = (uint64_t)distances[child] << 32 | fork->children[child];
        uint64_t other = entry > nearest ? entry : nearest;
        nearest = entry < nearest ? entry : nearest;
        for (uint64_t *place = base; in_order && place < walk->top; place++) {
            const uint64_t held = *place;
            *place = held > other ? held : other;
            other = held < other ? held : other;
        }
        *walk->top++ = other;
    } while (met &= met - 1);
    return (uint32_t)nearest;
}

/* Finds another leaf between two distances from 0 up, with `in_order` roughly from front to back. */
SIMD_INLINE bool walk_next(struct walk *walk, const struct slabs *slabs, float near, float far, bool in_order,
                           uint32_t *leaf)
{
    uint32_t limit;
    memcpy(&limit, &far, sizeof limit);
    while (walk->top > walk->bottom) {
        const uint64_t entry = *--walk->top;
        if (entry >> 32 > limit)
            continue;
        if (!caster_step(walk->caster))
            return false;
        for (uint32_t child = (uint32_t)entry;;) {
            if (child & FORK_LEAF) {
                *leaf = child - FORK_LEAF;
                return true;
            }
            const struct fork *fork = &walk->forks[child];
            uint32_t distances[FORK_WIDTH];
            const unsigned met = slabs_test(slabs, fork, vf32_splat(near), vf32_splat(far), distances);
            if (!met)
                break;
            child = met & (met - 1) ? walk_branch(walk, fork, met, distances, in_order)
                                    : fork->children[__builtin_ctz(met)];
        }
    }
    return false;
}
