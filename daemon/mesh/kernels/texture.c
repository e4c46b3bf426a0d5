/*
 * Trilinear filtering in 16-bit lanes. The pixels of a vector nearly always want the same two levels, so a
 * level's address and size are scalars, and the lanes that want others take another turn.
 */
#include "mesh/kernels/texture.h"

#include "pixel/mips.h"

/* Positions in a level, and levels themselves, are counted in these parts. */
#define PART_BITS 8
#define PARTS (1 << PART_BITS)

/* Blue and red, and green and alpha, in the halves of each lane. */
struct channels {
    vi16 even, odd;
};

/* Coordinates from 0 to 1, and the level. */
struct probe {
    vf32 u, v;
    vi32 level;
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

static void gather_at_border(vu32 corners[4], const struct map *map, const struct mip *level, vi32 column,
                             vi32 row)
{
    vi32 columns[2], rows[2];
    find_neighbours(columns, column, level->width, map->wrap[0]);
    find_neighbours(rows, row, level->height, map->wrap[1]);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        corners[k] = vu32_gather(level->pixels, rows[k / 2] * level->width + columns[k % 2]);
}

SIMD_INLINE struct channels filter_level(const struct map *map, const struct mip *level,
                                         const struct probe *probe)
{
    vi32 x = vf32_round(probe->u * (float)(level->width * PARTS)) - PARTS / 2;
    vi32 y = vf32_round(probe->v * (float)(level->height * PARTS)) - PARTS / 2;
    vi32 column = x >> PART_BITS, row = y >> PART_BITS;
    vu32 above[2], below[2];
    if (vi32_signs(column | row | (level->width - 2 - column) | (level->height - 2 - row))) {
        vu32 corners[4];
        gather_at_border(corners, map, level, column, row);
        above[0] = corners[0];
        above[1] = corners[1];
        below[0] = corners[2];
        below[1] = corners[3];
    } else {
        uint32_t indices[SIMD_LANES];
        vu32_store(indices, (vu32)(row * level->width + column));
        /* Reading the indices back from memory is cheaper than taking them out of the register. */
        __asm__("" : "+m"(indices));
        vu32_gather_pairs(above, level->pixels, indices);
        vu32_gather_pairs(below, level->pixels + level->width, indices);
    }
    vi16 across = share_of(x);
    return channels_mix(channels_mix(channels_of(above[0]), channels_of(above[1]), across),
                        channels_mix(channels_of(below[0]), channels_of(below[1]), across), share_of(y));
}

SIMD_INLINE struct channels filter(const struct map *map, const struct mips *mips, const struct probe *probe,
                                   unsigned pending)
{
    struct channels result = {0};
    while (pending) {
        int number = probe->level[__builtin_ctz(pending)] >> PART_BITS;
        vi32 lanes = probe->level >> PART_BITS == number;
        struct channels found = filter_level(map, &mips->levels[number], probe);
        if (vi32_signs(lanes & (probe->level > number * PARTS)) & pending)
            found = channels_mix(found, filter_level(map, &mips->levels[number + 1], probe),
                                 share_of(probe->level));
        result.even |= found.even & (vi16)lanes;
        result.odd |= found.odd & (vi16)lanes;
        pending &= ~vi32_signs(lanes);
    }
    return result;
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
        return (struct texel){triple_scale(color, vf32_splat(1.0F / 255)), vf32_splat(1)};
    vf32 alpha = vf32_from_int(odd >> 16);
    return (struct texel){triple_scale(color, 1 / vf32_max(alpha, vf32_splat(1))), alpha / 255};
}

void texture_sample(const struct map *map, const struct footprint *footprints, int count,
                    struct texel *texels)
{
    const struct mips *mips = atomic_load_explicit(&map->image->mips, memory_order_acquire);
    struct probe probes[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        const struct footprint *at = &footprints[i];
        /* Unwanted lanes keep away from the border, where the slower loads are. */
        probes[i] =
            (struct probe){vf32_select(at->wanted, wrap_coordinate(at->u, map->wrap[0]), vf32_splat(0.5F)),
                           vf32_select(at->wanted, wrap_coordinate(at->v, map->wrap[1]), vf32_splat(0.5F)),
                           find_level(at, mips)};
        if (map->nearest)
            snap_to_texels(&probes[i], &mips->levels[0]);
    }
    const bool opaque = map->image->opaque;
    for (int i = 0; i < count; i++)
        texels[i] = texel_of(filter(map, mips, &probes[i], vi32_signs(footprints[i].wanted)), opaque);
}
