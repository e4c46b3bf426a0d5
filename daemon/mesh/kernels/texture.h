/* Samples a material's maps: a footprint gives a probe, probes give lookups, and those give blends. */
#pragma once

#include "mesh/kernels/lighting.h"
#include "mesh/kernels/simd_texel.h"
#include "pixel/mips.h"

/* Positions in a level are counted in these parts of a texel, and levels in units of their own. */
#define PART_BITS 8
#define PARTS (1 << PART_BITS)
#define LEVEL_BITS 15
#define LEVEL_UNIT (1 << LEVEL_BITS)
/* A blend's channels, plus the offset, go from 0 to the range. Rounding can take them 4 lower. */
#define BLEND_OFFSET (64 * 255)
#define BLEND_RANGE 32510

/* Where a vector of pixels lies on a texture, and how that changes from one pixel to the next. */
struct footprint {
    vf32 u, v, u_per_x, v_per_x, u_per_y, v_per_y;
    vi32 wanted; /* the other lanes may hold any number */
};

/* Coordinates from 0 to PARTS, and the level, which is far below 0 in a lane that is not wanted. */
struct probe {
    vf32 u, v;
    vi32 level;
};

/* One level's part in a probe. */
struct lookup {
    vi32 corners; /* of the four texels, the first one's index; at an edge of level 0, its column and row */
    vi16 shares;  /* of the upper and the lower texels */
    vi16 left, right; /* their weights */
};

/* They serve every map of the same size and sampling. */
struct lookups {
    const struct map *map; /* that they were aimed for, or NULL */
    /* A bit for each probe that needs level 0, and does so at its edge; a smaller level; and two of those. */
    unsigned whole, at_edge, reduced, twice;
    struct lookup items[RUN_LENGTH][3]; /* in level 0, in the first smaller level, and in the second */
};

/* Filtered, premultiplied texels. */
struct blend {
    vi16 blue_green, red_alpha;
};

/* From 0 to 1, not premultiplied. */
struct texel {
    struct triple color;
    vf32 alpha;
};

#define texture_aim SIMD_NAME(texture_aim)
#define texture_prefetch SIMD_NAME(texture_prefetch)
#define texture_fetch SIMD_NAME(texture_fetch)
#define texture_sample SIMD_NAME(texture_sample)

/* All take up to RUN_LENGTH vectors, and a map that has an image with its mips. */
void texture_aim(struct lookups *lookups, const struct map *map, struct probe *probes, int count);
/* Asks for the texels of a map that will be needed soon, if the lookups fit it. */
void texture_prefetch(const struct lookups *lookups, const struct map *map);
/* Gives a blend for each probe. */
void texture_fetch(const struct lookups *lookups, const struct image *image, struct blend *blends);
/* All the steps. Lookups that have a map must be those of the same footprints, and are used if they fit. */
void texture_sample(struct lookups *lookups, const struct map *map, const struct footprint *footprints,
                    int count, struct texel *texels);

SIMD_INLINE vf32 wrap_coordinate(vf32 value, enum wrap wrap)
{
    if (wrap == WRAP_REPEAT)
        return vf32_fraction(value);
    if (wrap == WRAP_CLAMP)
        return vf32_clamp(value, 0, 1);
    value = vf32_clamp(value, -1e9F, 1e9F);
    return vf32_abs(value - 2 * vf32_from_int(vf32_round(value * 0.5F)));
}

/* What probes need of a map. */
struct gauge {
    float width, height;
    enum wrap wrap[2];
};

SIMD_INLINE struct gauge gauge_of(const struct map *map)
{
    return (struct gauge){(float)map->image->width, (float)map->image->height, {map->wrap[0], map->wrap[1]}};
}

/* The level is half the logarithm of the longer step's square. A float's bits are that, nearly enough. */
SIMD_INLINE struct probe texture_probe(const struct gauge *gauge, const struct footprint *at)
{
    vf32 ux = at->u_per_x * gauge->width, vx = at->v_per_x * gauge->height;
    vf32 uy = at->u_per_y * gauge->width, vy = at->v_per_y * gauge->height;
    vf32 square = vf32_max(vf32_max(vf32_madd(ux, ux, vx * vx), vf32_madd(uy, uy, vy * vy)), vf32_splat(1));
    return (struct probe){wrap_coordinate(at->u, gauge->wrap[0]) * PARTS,
                          wrap_coordinate(at->v, gauge->wrap[1]) * PARTS,
                          (((vi32)square & at->wanted) - (vi32)vf32_splat(1)) >> (24 - LEVEL_BITS)};
}

/* Premultiplied, from 0 to BLEND_RANGE. */
SIMD_INLINE struct texel blend_channels(const struct blend *blend)
{
    const vi32 blue_green = (vi32)(blend->blue_green + BLEND_OFFSET);
    const vi32 red_alpha = (vi32)(blend->red_alpha + BLEND_OFFSET);
    return (struct texel){{vf32_from_int(vi32_dot16(red_alpha, vi32_splat(1))),
                           vf32_from_int(blue_green >> 16),
                           vf32_from_int(vi32_dot16(blue_green, vi32_splat(1)))},
                          vf32_from_int(red_alpha >> 16)};
}

SIMD_INLINE struct texel texel_of(const struct blend *blend, bool opaque)
{
    const struct texel raw = blend_channels(blend);
    if (opaque)
        return (struct texel){triple_scale(raw.color, vf32_splat(1.0F / BLEND_RANGE)), vf32_splat(1)};
    const vf32 per_alpha = vf32_select(raw.alpha > 0, 1 / vf32_max(raw.alpha, vf32_splat(1)), (vf32){0});
    return (struct texel){triple_scale(raw.color, per_alpha),
                          vf32_clamp(raw.alpha * (1.0F / BLEND_RANGE), 0, 1)};
}
