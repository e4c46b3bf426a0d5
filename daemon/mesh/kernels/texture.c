/*
 * Trilinear filtering in 16-bit lanes. The pixels of a vector nearly always want the same two levels, so each
 * level that any of them wants is looked up for all, with its address and size as scalars, and weighted.
 * Aiming many lookups before loading any lets the loads overlap.
 */
#include "mesh/kernels/texture.h"

/* Enlarged texels are squares. Reduced ones are filtered all the same, since they would sparkle. */
SIMD_INLINE void snap_to_texels(struct probe *probe, const struct mip *level)
{
    const float width = level->size[0], height = level->size[1];
    vf32 column = vf32_min(vf32_floor(probe->u * (width / PARTS)), vf32_splat(width - 1));
    vf32 row = vf32_min(vf32_floor(probe->v * (height / PARTS)), vf32_splat(height - 1));
    vi32 enlarged = (probe->level < LEVEL_UNIT / 4) & (probe->level >= 0);
    probe->u = vf32_select(enlarged, (column + 0.5F) * PARTS / width, probe->u);
    probe->v = vf32_select(enlarged, (row + 0.5F) * PARTS / height, probe->v);
    probe->level &= ~enlarged;
}

/* A bit for each level that has weight in a wanted lane. */
SIMD_INLINE uint32_t find_levels(vi32 level)
{
    vi32 lower = vf32_round((vf32)((vi32)((vu32)(level >> LEVEL_BITS) << 23) + (vi32)vf32_splat(1)));
    vi32 bits = lower | ((lower + lower) & ((level & (LEVEL_UNIT - 1)) > 0));
#if SIMD_LANES == 8
    bits |= __builtin_shufflevector(bits, bits, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    uint64_t pairs[2];
    memcpy(pairs, &bits, sizeof pairs);
    const uint64_t all = pairs[0] | pairs[1];
    return (uint32_t)(all | all >> 32);
}

/* A bit for each probe that wants a level, given each one's bits for the levels. */
SIMD_INLINE unsigned find_takers(const uint32_t wanted[RUN_LENGTH], int number)
{
    unsigned takers = 0;
#pragma GCC unroll 4
    for (int first = 0; first < RUN_LENGTH; first += SIMD_LANES)
        takers |= vi32_signs((vi32)(vu32_load(&wanted[first]) << (31 - number))) << first;
    return takers;
}

/* In parts from the first texel's centre. Unless it repeats, the texels past the ends get no weight. */
SIMD_INLINE vi32 find_position(vf32 coordinate, float size, bool repeats)
{
    const vf32 length = vf32_splat(size);
    const vf32 position = vf32_madd(coordinate, length, vf32_splat(-0.5F * PARTS));
    return vf32_round(repeats ? position : vf32_min(vf32_max(position, (vf32){0}), (length - 1) * PARTS));
}

/* Aims the lookups of one level, and returns their end. */
SIMD_INLINE struct lookup *aim_level(struct lookup *lookup, const struct mip level, int number,
                                     const struct probe *probes, unsigned takers, const bool repeats[2],
                                     bool bordered)
{
    const vi32 rising = vi32_splat(INT16_MAX - number * LEVEL_UNIT);
    const vi32 falling = vi32_splat(INT16_MAX + number * LEVEL_UNIT);
    for (; takers; takers &= takers - 1, lookup++) {
        const int i = __builtin_ctz(takers);
        const vi32 x = find_position(probes[i].u, level.size[0], repeats[0]), column = x >> PART_BITS;
        const vi32 y = find_position(probes[i].v, level.size[1], repeats[1]), row = y >> PART_BITS;
        const vi32 weight =
            vi32_max(vi32_min(rising + probes[i].level, falling - probes[i].level), (vi32){0});
        const vi32 lower = vi32_dot16(weight, y & (PARTS - 1)) >> PART_BITS;
        lookup->corners = vi32_dot16(row, vi32_splat(level.stride)) + column;
        lookup->across = x;
        lookup->weights = (weight - lower) | lower << 16;
        lookup->probe = i;
        lookup->at_edge =
            !bordered && vi32_signs(x | y | (level.width - 2 - column) | (level.height - 2 - row));
        if (lookup->at_edge)
            lookup->corners = vi32_pair16(column, row);
    }
    return lookup;
}

void texture_aim(struct lookups *lookups, const struct map *map, struct probe *probes, int count)
{
    const struct mips *mips = atomic_load_explicit(&map->image->mips, memory_order_acquire);
    for (int i = 0; map->nearest && i < count; i++)
        snap_to_texels(&probes[i], &mips->levels[0]);
    const vi32 last = vi32_splat((mips->count - 1) * LEVEL_UNIT);
    uint32_t wanted[RUN_LENGTH] = {0}, levels = 0;
    for (int i = 0; i < count; i++) {
        probes[i].level = vi32_min(probes[i].level, last);
        wanted[i] = find_levels(probes[i].level);
        levels |= wanted[i];
    }
    lookups->map = map;
    lookups->levels = levels;
    lookups->probe_count = count;

    const bool repeats[2] = {map->wrap[0] == WRAP_REPEAT, map->wrap[1] == WRAP_REPEAT},
               both[2] = {true, true};
    struct lookup *next = lookups->items;
    for (; levels; levels &= levels - 1) {
        const int number = __builtin_ctz(levels);
        const unsigned takers = find_takers(wanted, number);
        if (number > 0 && repeats[0] && repeats[1])
            next = aim_level(next, mips->levels[number], number, probes, takers, both, true);
        else
            next = aim_level(next, mips->levels[number], number, probes, takers, repeats, number > 0);
        lookups->ends[number] = (int)(next - lookups->items);
    }
}

SIMD_INLINE void add_rows(struct blend *blend, const struct lookup *lookup, const uint32_t *upper,
                          const uint32_t *lower, const int32_t *indices)
{
    vi16 sums[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        const vi16 shares = texels_shares(lookup->across, half);
        sums[half] =
            vi16_high(texels_mix(upper, indices, half, shares), texels_weight(lookup->weights, half, 0)) +
            vi16_high(texels_mix(lower, indices, half, shares), texels_weight(lookup->weights, half, 1));
    }
    blend->halves[0] += sums[0];
    blend->halves[1] += sums[1];
}

/* Collects the texels first, from both sides of the image. */
__attribute__((noinline)) static void add_edge(struct blend *blend, const struct lookup *lookup,
                                               const struct mip *level)
{
    uint32_t rows[2][SIMD_LANES][2];
    int32_t indices[SIMD_LANES];
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        const int x = (int16_t)lookup->corners[lane], y = lookup->corners[lane] >> 16;
        const int left = x < 0 ? level->width - 1 : x, right = x + 1 < level->width ? x + 1 : 0;
        const int ys[2] = {y < 0 ? level->height - 1 : y, y + 1 < level->height ? y + 1 : 0};
        for (int k = 0; k < 2; k++) {
            rows[k][lane][0] = level->pixels[ys[k] * level->stride + left];
            rows[k][lane][1] = level->pixels[ys[k] * level->stride + right];
        }
        indices[lane] = 2 * lane;
    }
    add_rows(blend, lookup, (const uint32_t *)rows[0], (const uint32_t *)rows[1], indices);
}

void texture_fetch(const struct lookups *lookups, const struct image *image, struct blend *blends)
{
    const struct mips *mips = atomic_load_explicit(&image->mips, memory_order_acquire);
    memset(blends, 0, lookups->probe_count * sizeof *blends);
    const struct lookup *lookup = lookups->items;
    for (uint32_t levels = lookups->levels; levels; levels &= levels - 1) {
        const int number = __builtin_ctz(levels);
        const struct mip *level = &mips->levels[number];
        const uint32_t *upper = level->pixels, *lower = upper + level->stride;
        for (const struct lookup *end = &lookups->items[lookups->ends[number]]; lookup < end; lookup++)
            if (__builtin_expect(lookup->at_edge, false))
                add_edge(&blends[lookup->probe], lookup, level);
            else
                add_rows(&blends[lookup->probe], lookup, upper, lower, (const int32_t *)&lookup->corners);
    }
}

static bool sampled_alike(const struct map *a, const struct map *b)
{
    return a->image->width == b->image->width && a->image->height == b->image->height &&
           a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1] && a->nearest == b->nearest;
}

void texture_sample(struct lookups *lookups, const struct map *map, const struct footprint *footprints,
                    int count, struct texel *texels)
{
    if (!lookups->map || !sampled_alike(lookups->map, map)) {
        const struct gauge gauge = gauge_of(map);
        struct probe probes[RUN_LENGTH];
        for (int i = 0; i < count; i++)
            probes[i] = texture_probe(&gauge, &footprints[i]);
        texture_aim(lookups, map, probes, count);
    }
    struct blend blends[RUN_LENGTH];
    texture_fetch(lookups, map->image, blends);
    const bool opaque = map->image->opaque;
    for (int i = 0; i < count; i++)
        texels[i] = texel_of(&blends[i], opaque);
}
