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

/* Along each axis, no ray is within a box before plane * rate + shift of side 0, or after that of side 1. */
struct slabs {
    vf32 rates[3][2], shifts[3][2];
    size_t entries[3]; /* where the planes of side 0 are among those of the axis, in bytes */
};

/*
 * For walk_next, an entry is the bits of a distance, which sort as it does, above a child. For walk_any it is
 * a bit for each child that is left, above their fork.
 */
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

/* A triple has x, y, z and anything in each of its quads, so that a splat stays within one. */
#if SIMD_LANES == 8
#define SHUFFLE(v, a, b, c, d) __builtin_shufflevector(v, v, a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4)
#else
#define SHUFFLE(v, a, b, c, d) __builtin_shufflevector(v, v, a, b, c, d)
#endif

SIMD_INLINE vf32 triple_of(quad values)
{
    return vf32_join((const quad *[]){&values, &values});
}

SIMD_INLINE vf32 triple_splat(vf32 triple, int k)
{
    return k == 0   ? SHUFFLE(triple, 0, 0, 0, 0)
           : k == 1 ? SHUFFLE(triple, 1, 1, 1, 1)
                    : SHUFFLE(triple, 2, 2, 2, 2);
}

/* The greatest size of the three, in every lane. */
SIMD_INLINE vf32 triple_reach(vf32 triple)
{
    triple = vf32_abs(triple);
    return vf32_max(vf32_max(triple_splat(triple, 0), triple_splat(triple, 1)), triple_splat(triple, 2));
}

SIMD_INLINE bool triple_all(vi32 mask)
{
    return (vi32_signs(mask) & 7) == 7;
}

/* Brings a distance into the range of a walk. */
SIMD_INLINE float walk_distance(double distance)
{
    distance = distance > 0 ? distance : 0;
    return (float)(distance < FURTHEST ? distance : FURTHEST);
}

/* Of a direction whose largest component is about `pace`: the distance over which each changes by that. */
SIMD_INLINE vf32 rates_of(vf32 direction, vf32 pace)
{
    return vf32_clamp(pace / direction, -1 / LEAST_SLOPE, 1 / LEAST_SLOPE);
}

/*
 * From finite triples, for rays that all head the way of `signs`. Index 0 has the origin that is furthest
 * ahead and the steepest direction, and index 1 the opposites. `reach` is that of the origins.
 */
SIMD_INLINE void slabs_init(struct slabs *slabs, const vf32 origins[2], const vf32 rates[2], vf32 signs,
                            vf32 reach)
{
    const vf32 slack = vf32_flip(reach * HIERARCHY_SLACK, signs);
    const vf32 shifts[] = {(-slack - origins[0]) * rates[0], (slack - origins[1]) * rates[1]};
    const size_t backward = vi32_signs((vi32)signs);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
#pragma GCC unroll 2
        for (int side = 0; side < 2; side++) {
            slabs->rates[k][side] = triple_splat(rates[side], k);
            slabs->shifts[k][side] = triple_splat(shifts[side], k);
        }
        slabs->entries[k] = (backward >> k & 1) * sizeof(float[FORK_WIDTH]);
    }
}

/* Gives a bit for each child that is met between the two distances, and where each is entered. */
SIMD_INLINE unsigned slabs_test(const struct slabs *slabs, const struct fork *fork, vf32 near, vf32 far,
                                uint32_t distances[FORK_WIDTH])
{
    unsigned met = 0;
#pragma GCC unroll 2
    for (int part = 0; part < FORK_PARTS; part++) {
        vf32 in[3], out[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const char *planes = (const char *)&fork->planes[k][0][part * SIMD_LANES];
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

/* A walk starts at this child. */
#define WALK_ROOT 0

SIMD_INLINE struct walk walk_begin(struct caster *caster, const struct fork *forks, struct trail *trail)
{
    return (struct walk){caster, forks, trail->entries, trail->entries};
}

SIMD_INLINE const struct fork *walk_fork(const struct walk *walk, uint32_t offset)
{
    return (const struct fork *)((const char *)walk->forks + offset);
}

SIMD_INLINE uint64_t entry_of(const struct fork *fork, unsigned met, const uint32_t distances[FORK_WIDTH])
{
    const unsigned child = __builtin_ctz(met);
    return (uint64_t)distances[child] << 32 | fork->children[child];
}

SIMD_INLINE void order(uint64_t *greater, uint64_t *less)
{
    const uint64_t a = *greater, b = *less;
    *greater = a > b ? a : b;
    *less = a < b ? a : b;
}

/* Gives the nearest of two or more children, and leaves the others on the trail with the next on top. */
SIMD_INLINE uint32_t walk_branch(struct walk *walk, const struct fork *fork, unsigned met,
                                 const uint32_t distances[FORK_WIDTH])
{
    uint64_t *const base = walk->top;
    uint64_t nearest = entry_of(fork, met, distances);
    met &= met - 1;
    *base = entry_of(fork, met, distances);
    order(base, &nearest);
    for (walk->top++; met &= met - 1; walk->top++) {
        uint64_t entry = entry_of(fork, met, distances);
        order(&entry, &nearest);
        uint64_t *place = base;
        do
            order(place, &entry);
        while (++place < walk->top);
        *place = entry;
    }
    return (uint32_t)nearest;
}

/* Takes the latest child from the trail that begins before `far`. */
SIMD_INLINE bool walk_back(struct walk *walk, float far, uint32_t *child)
{
    uint32_t limit;
    memcpy(&limit, &far, sizeof limit);
    while (walk->top != walk->bottom) {
        const uint64_t entry = *--walk->top;
        *child = (uint32_t)entry;
        if (entry >> 32 <= limit)
            return caster_step(walk->caster);
    }
    return false;
}

/*
 * Goes on from `place`, which is WALK_ROOT at first, to the next leaf between two distances from 0 up.
 * They come roughly from front to back.
 */
SIMD_INLINE bool walk_next(struct walk *walk, const struct slabs *slabs, float near, float far,
                           uint32_t *place)
{
    uint32_t child = *place;
    if (child != WALK_ROOT && !walk_back(walk, far, &child))
        return false;
    while (!(child & FORK_LEAF)) {
        const struct fork *fork = walk_fork(walk, child);
        uint32_t distances[FORK_WIDTH];
        const unsigned met = slabs_test(slabs, fork, vf32_splat(near), vf32_splat(far), distances);
        if (__builtin_expect(!met, 0)) {
            if (!walk_back(walk, far, &child))
                return false;
        } else if (__builtin_expect(!(met & (met - 1)), 1)) {
            child = fork->children[__builtin_ctz(met)];
        } else {
            child = walk_branch(walk, fork, met, distances);
        }
    }
    *place = child;
    return true;
}

/* The same in any order, which saves the sorting. */
SIMD_INLINE bool walk_any(struct walk *walk, const struct slabs *slabs, float near, float far,
                          uint32_t *place)
{
    uint32_t child = *place;
    do {
        uint32_t distances[FORK_WIDTH];
        unsigned met = child & FORK_LEAF ? 0
                                         : slabs_test(slabs, walk_fork(walk, child), vf32_splat(near),
                                                      vf32_splat(far), distances);
        if (!met) {
            if (walk->top == walk->bottom || !caster_step(walk->caster))
                return false;
            met = (unsigned)(*--walk->top >> 32);
            child = (uint32_t)*walk->top;
        }
        const unsigned left = met & (met - 1);
        *walk->top = (uint64_t)left << 32 | child;
        walk->top += left != 0;
        child = walk_fork(walk, child)->children[__builtin_ctz(met)];
    } while (!(child & FORK_LEAF));
    *place = child;
    return true;
}
