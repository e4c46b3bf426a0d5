/*
 * Trilinear filtering in 16-bit lanes. The pixels of a vector nearly always want the same two levels, so each
 * level that any of them wants is looked up for all, with its address and size as scalars, and weighted.
 * Aiming many lookups before loading any lets the loads overlap.
 */
#include "mesh/kernels/texture.h"

#include "pixel/mips.h"

/* Listed without a branch, since their number is hard to predict. */
#define USUAL_LEVELS 3

/* Enlarged texels are squares. Reduced ones are filtered all the same, since they would sparkle. */
SIMD_INLINE void snap_to_texels(struct probe *probe, const struct mip *level)
{
    const float width = level->size[0], height = level->size[1];
    vf32 column = vf32_min(vf32_floor(probe->u * (width / PARTS)), vf32_splat(width - 1));
    vf32 row = vf32_min(vf32_floor(probe->v * (height / PARTS)), vf32_splat(height - 1));
    vi32 enlarged = (probe->level < PARTS / 4) & (probe->level >= 0);
    probe->u = vf32_select(enlarged, (column + 0.5F) * PARTS / width, probe->u);
    probe->v = vf32_select(enlarged, (row + 0.5F) * PARTS / height, probe->v);
    probe->level &= ~enlarged;
}

/* A bit for each level that has weight in a wanted lane. */
SIMD_INLINE uint32_t find_levels(vi32 level)
{
    vi32 lower = vf32_round((vf32)((vi32)((vu32)(level >> PART_BITS) << 23) + (vi32)vf32_splat(1)));
    vi32 bits = lower | ((lower + lower) & ((level & (PARTS - 1)) > 0));
#if SIMD_LANES == 8
    bits |= __builtin_shufflevector(bits, bits, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    uint64_t pairs[2];
    memcpy(pairs, &bits, sizeof pairs);
    const uint64_t all = pairs[0] | pairs[1];
    return (uint32_t)(all | all >> 32);
}

SIMD_INLINE struct lookup *list_level(struct lookup *next, int probe, uint32_t *levels)
{
    next->probe = probe;
    next->level = __builtin_ctz(*levels | 1U << 31);
    next += *levels != 0;
    *levels &= *levels - 1;
    return next;
}

static void list_lookups(struct lookups *lookups, const struct mips *mips, struct probe *probes, int count)
{
    const vi32 last = vi32_splat((mips->count - 1) * PARTS);
    uint32_t wanted[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        probes[i].level = vi32_min(probes[i].level, last);
        wanted[i] = find_levels(probes[i].level);
    }
    struct lookup *next = lookups->items;
    for (int i = 0; i < count; i++) {
        uint32_t levels = wanted[i];
#pragma GCC unroll 4
        for (int k = 0; k < USUAL_LEVELS; k++)
            next = list_level(next, i, &levels);
        while (levels)
            next = list_level(next, i, &levels);
    }
    lookups->count = (int)(next - lookups->items);
    lookups->probe_count = count;
}

/* In parts from the first texel's centre. Unless it repeats, the texels past the ends get no weight. */
SIMD_INLINE vi32 find_position(vf32 coordinate, float size, bool repeats)
{
    const vf32 length = vf32_splat(size);
    const vf32 position = vf32_madd(coordinate, length, vf32_splat(-0.5F * PARTS));
    return vf32_round(repeats ? position : vf32_min(vf32_max(position, (vf32){0}), (length - 1) * PARTS));
}

SIMD_INLINE void aim_lookup(struct lookup *lookup, const struct mips *mips, const struct probe *probe,
                            bool repeats_u, bool repeats_v)
{
    const int number = lookup->level;
    const struct mip *level = &mips->levels[number];
    const vi32 x = find_position(probe->u, level->size[0], repeats_u);
    const vi32 y = find_position(probe->v, level->size[1], repeats_v);
    const vi32 column = x >> PART_BITS, row = y >> PART_BITS;
    lookup->corners = vi32_dot16(row, vi32_splat(level->stride)) + column;
    lookup->at_edge =
        number == 0 && vi32_signs(x | y | (level->width - 2 - column) | (level->height - 2 - row));
    if (__builtin_expect(lookup->at_edge, false))
        lookup->corners = vi32_pair16(column, row);
    lookup->across = x;

    const vi32 distance = (probe->level - number * PARTS) * (1 << (15 - PART_BITS));
    const vi32 weight = vi32_max(INT16_MAX - vi32_max(distance, -distance), (vi32){0});
    const vi32 lower = vi32_dot16(weight, y & (PARTS - 1)) >> PART_BITS;
    lookup->weights = (weight - lower) | lower << 16;
}

void texture_aim(struct lookups *lookups, const struct map *map, struct probe *probes, int count)
{
    const struct mips *mips = atomic_load_explicit(&map->image->mips, memory_order_acquire);
    const bool repeats_u = map->wrap[0] == WRAP_REPEAT, repeats_v = map->wrap[1] == WRAP_REPEAT;
    for (int i = 0; map->nearest && i < count; i++)
        snap_to_texels(&probes[i], &mips->levels[0]);
    list_lookups(lookups, mips, probes, count);
    lookups->map = map;
    struct lookup *lookup = lookups->items, *end = lookup + lookups->count;
    if (repeats_u && repeats_v)
        for (; lookup < end; lookup++)
            aim_lookup(lookup, mips, &probes[lookup->probe], true, true);
    else
        for (; lookup < end; lookup++)
            aim_lookup(lookup, mips, &probes[lookup->probe], repeats_u, repeats_v);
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
static void add_edge(struct blend *blend, const struct lookup *lookup, const struct mip *level)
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
    for (const struct lookup *lookup = lookups->items, *end = lookup + lookups->count; lookup < end;
         lookup++) {
        const struct mip *level = &mips->levels[lookup->level];
        if (__builtin_expect(lookup->at_edge, false))
            add_edge(&blends[lookup->probe], lookup, level);
        else
            add_rows(&blends[lookup->probe], lookup, level->pixels, level->pixels + level->stride,
                     (const int32_t *)&lookup->corners);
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
