/* Samples a material's maps. */
#pragma once

#include "mesh/kernels/lighting.h"

/* Where a vector of pixels lies on a texture, and how that changes from one pixel to the next. */
struct footprint {
    vf32 u, v, u_per_x, v_per_x, u_per_y, v_per_y;
    vi32 wanted; /* the other lanes may hold any number */
};

/* From 0 to 1, not premultiplied. */
struct texel {
    struct triple color;
    vf32 alpha;
};

#define texture_sample SIMD_NAME(texture_sample)

/* For up to RUN_LENGTH footprints. The map has an image, and the image its mips. */
void texture_sample(const struct map *map, const struct footprint *footprints, int count,
                    struct texel *texels);
