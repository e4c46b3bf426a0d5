/*
 * Trilinear filtering in 16-bit lanes. The pixels of a vector nearly always want the same two levels, so each
 * level that any of them wants is looked up for all, with its address and size as scalars, and weighted.
 */
#include "mesh/kernels/texture.h"

#include "pixel/mips.h"

/* Positions in a level, and levels themselves, are counted in these parts. */
#define PART_BITS 8
#define PARTS (1 << PART_BITS)
/* Weighted levels are summed with this many bits more than a texel has. */
#define EXTRA_BITS 4
#define LOOKUP_LIMIT (2 * RUN_LENGTH)

/* Blue and red, and green and alpha, in the halves of each lane. */
struct channels {
    vi16 even, odd;
};

/* Coordinates from 0 to 1, and the level. */
struct probe {
    vf32 u, v;
    vi32 level;
};

/* One level's part in a probe. Finding many of these before loading any lets the loads overlap. */
struct lookup {
    uint32_t above[SIMD_LANES], below[SIMD_LANES]; /* the left texels */
    vi32 to_right;                                 /* from those to the right ones */
    vi16 across, down, weight;
    const uint32_t *pixels;
    struct channels *sum;
    bool adjacent; /* to_right is 1 in every lane */
};

SIMD_INLINE struct channels channels_of(vu32 pixels)
{
    return (struct channels){(vi16)((vu16)pixels & 0xff), (vi16)((vu16)pixels >> 8)};
}

/* The fraction of a number of parts, as vi16_scale wants it. */
SIMD_INLINE vi16 share_of(vi32 parts)
{
    vi32 share = (parts & (PARTS - 1)) << (15 - PART_BITS);
    return (vi16)(share | share << 16);
}

SIMD_INLINE struct channels channels_mix(struct channels a, struct channels b, vi16 share)
{
    return (struct channels){a.even + vi16_scale(b.even - a.even, share),
                             a.odd + vi16_scale(b.odd - a.odd, share)};
}

SIMD_INLINE vf32 wrap_coordinate(vf32 value, enum wrap wrap)
{
    if (wrap == WRAP_CLAMP)
        return vf32_clamp(value, 0, 1);
    value = vf32_clamp(value, -1e9F, 1e9F);
    if (wrap == WRAP_REPEAT)
        return value - vf32_floor(value);
    return vf32_abs(value - 2 * vf32_from_int(vf32_round(value * 0.5F)));
}

/* Half the logarithm of the longer step's square. A float's bits are its logarithm, nearly enough. */
SIMD_INLINE vi32 find_level(const struct footprint *at, const struct mips *mips)
{
    const float width = (float)mips->levels[0].width, height = (float)mips->levels[0].height;
    vf32 ux = at->u_per_x * width, vx = at->v_per_x * height, uy = at->u_per_y * width,
         vy = at->v_per_y * height;
    vf32 square = vf32_max(vf32_max(vf32_madd(ux, ux, vx * vx), vf32_madd(uy, uy, vy * vy)), vf32_splat(1));
    vi32 level = ((vi32)square - (vi32)vf32_splat(1)) >> (24 - PART_BITS);
    return vi32_min(level, vi32_splat((mips->count - 1) * PARTS));
}

/* The texels on either side of a position, where `first` is from -1 to size - 1. */
SIMD_INLINE void find_neighbours(vi32 both[2], vi32 first, int size, enum wrap wrap)
{
    const bool repeats = wrap == WRAP_REPEAT;
    both[0] = vi32_select(first, vi32_splat(repeats ? size - 1 : 0), first);
    both[1] = vi32_select(size - 2 - first, vi32_splat(repeats ? 0 : size - 1), first + 1);
}

/* A bit for each level that has weight in a wanted lane. */
SIMD_INLINE uint32_t find_levels(vi32 level, vi32 wanted)
{
    vi32 lower = vf32_round((vf32)(((level >> PART_BITS) << 23) + (vi32)vf32_splat(1)));
    vi32 bits = (lower | ((lower + lower) & ((level & (PARTS - 1)) > 0))) & wanted;
    uint64_t pairs[SIMD_LANES / 2], all = 0;
    vu32_store(pairs, (vu32)bits);
#pragma GCC unroll 4
    for (int i = 0; i < SIMD_LANES / 2; i++)
        all |= pairs[i];
    return (uint32_t)(all | all >> 32);
}

SIMD_INLINE void aim_lookup(struct lookup *lookup, const struct map *map, const struct mips *mips, int number,
                            const struct probe *probe)
{
    const struct mip level = mips->levels[number];
    vi32 x = vf32_round(probe->u * (float)(level.width * PARTS)) - PARTS / 2;
    vi32 y = vf32_round(probe->v * (float)(level.height * PARTS)) - PARTS / 2;
    vi32 columns[2], rows[2];
    find_neighbours(columns, x >> PART_BITS, level.width, map->wrap[0]);
    find_neighbours(rows, y >> PART_BITS, level.height, map->wrap[1]);
    vu32_store(lookup->above, (vu32)(rows[0] * level.width + columns[0]));
    vu32_store(lookup->below, (vu32)(rows[1] * level.width + columns[0]));
    lookup->to_right = columns[1] - columns[0];
    lookup->adjacent = !vi32_signs(lookup->to_right - 1);
    lookup->across = share_of(x);
    lookup->down = share_of(y);

    vi32 distance = (probe->level - number * PARTS) * (1 << (15 - PART_BITS));
    vi32 weight = vi32_max(INT16_MAX - vi32_max(distance, -distance), (vi32){0});
    lookup->weight = (vi16)(weight | weight << 16);
    lookup->pixels = level.pixels;
}

SIMD_INLINE struct channels mix_row(const struct lookup *lookup, const uint32_t *indices, bool adjacent)
{
    vu32 pair[2];
    if (adjacent) {
        vu32_gather_pairs(pair, lookup->pixels, indices);
    } else {
        pair[0] = vu32_gather(lookup->pixels, (vi32)vu32_load(indices));
        pair[1] = vu32_gather(lookup->pixels, (vi32)vu32_load(indices) + lookup->to_right);
    }
    return channels_mix(channels_of(pair[0]), channels_of(pair[1]), lookup->across);
}

SIMD_INLINE void add_lookup(const struct lookup *lookup, bool adjacent)
{
    struct channels found = channels_mix(mix_row(lookup, lookup->above, adjacent),
                                         mix_row(lookup, lookup->below, adjacent), lookup->down);
    lookup->sum->even += vi16_scale(found.even << EXTRA_BITS, lookup->weight);
    lookup->sum->odd += vi16_scale(found.odd << EXTRA_BITS, lookup->weight);
}

static void add_lookups(const struct lookup *lookups, int count)
{
    for (int i = 0; i < count; i++)
        if (lookups[i].adjacent)
            add_lookup(&lookups[i], true);
        else
            add_lookup(&lookups[i], false);
}

/* Enlarged texels are squares. Reduced ones are filtered all the same, since they would sparkle. */
SIMD_INLINE void snap_to_texels(struct probe *probe, const struct mip *level)
{
    const float width = (float)level->width, height = (float)level->height;
    vf32 column = vf32_min(vf32_floor(probe->u * width), vf32_splat(width - 1));
    vf32 row = vf32_min(vf32_floor(probe->v * height), vf32_splat(height - 1));
    vi32 enlarged = probe->level < PARTS / 4;
    probe->u = vf32_select(enlarged, (column + 0.5F) / width, probe->u);
    probe->v = vf32_select(enlarged, (row + 0.5F) / height, probe->v);
    probe->level &= ~enlarged;
}

SIMD_INLINE struct texel texel_of(struct channels channels, bool opaque)
{
    vi32 even = (vi32)channels.even, odd = (vi32)channels.odd;
    struct triple color = {vf32_from_int(even >> 16), vf32_from_int(odd & 0xffff),
                           vf32_from_int(even & 0xffff)};
    if (opaque)
        return (struct texel){triple_scale(color, vf32_splat(1.0F / (255 << EXTRA_BITS))), vf32_splat(1)};
    vf32 alpha = vf32_from_int(odd >> 16);
    return (struct texel){triple_scale(color, 1 / vf32_max(alpha, vf32_splat(1))),
                          alpha / (255 << EXTRA_BITS)};
}

void texture_sample(const struct map *map, const struct footprint *footprints, int count,
                    struct texel *texels)
{
    const struct mips *mips = atomic_load_explicit(&map->image->mips, memory_order_acquire);
    const struct map sampler = *map;
    struct probe probes[RUN_LENGTH];
    uint32_t levels[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        const struct footprint *at = &footprints[i];
        /* Unwanted lanes keep away from the border, where the slower loads are. */
        probes[i] =
            (struct probe){vf32_select(at->wanted, wrap_coordinate(at->u, sampler.wrap[0]), vf32_splat(0.5F)),
                           vf32_select(at->wanted, wrap_coordinate(at->v, sampler.wrap[1]), vf32_splat(0.5F)),
                           find_level(at, mips)};
        if (sampler.nearest)
            snap_to_texels(&probes[i], &mips->levels[0]);
        levels[i] = find_levels(probes[i].level, at->wanted);
    }
    struct lookup lookups[LOOKUP_LIMIT];
    struct channels sums[RUN_LENGTH];
    int waiting = 0;
    for (int i = 0; i < count; i++) {
        sums[i] = (struct channels){0};
        for (uint32_t rest = levels[i]; rest; rest &= rest - 1) {
            aim_lookup(&lookups[waiting], &sampler, mips, __builtin_ctz(rest), &probes[i]);
            lookups[waiting++].sum = &sums[i];
            if (waiting == LOOKUP_LIMIT) {
                add_lookups(lookups, waiting);
                waiting = 0;
            }
        }
    }
    if (waiting)
        add_lookups(lookups, waiting);
    const bool opaque = map->image->opaque;
    for (int i = 0; i < count; i++)
        texels[i] = texel_of(sums[i], opaque);
}
