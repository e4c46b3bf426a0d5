/*
 * Lets one site use the rasterizer's kernel code. A lone value gains nothing from wider vectors, so this
 * takes the instruction set that every processor of the kind has. Include it before any kernel header.
 */
#pragma once

#if defined(__x86_64__)
#define SIMD_SSE2
#elif defined(__aarch64__)
#define SIMD_NEON
#else
#define SIMD_NONE
#endif

#include "mesh/kernels/lighting.h"

SIMD_INLINE vf32 lanes_of(double value)
{
    return vf32_splat((float)value);
}

SIMD_INLINE struct triple lanes_spread(struct vector v)
{
    return (struct triple){lanes_of(v.x), lanes_of(v.y), lanes_of(v.z)};
}

SIMD_INLINE struct vector lanes_first(struct triple t)
{
    return (struct vector){t.x[0], t.y[0], t.z[0]};
}

/* A colour with a channel in each lane, and back. */
SIMD_INLINE vf32 lanes_of_channels(struct vector color)
{
    return (vf32){(float)color.x, (float)color.y, (float)color.z};
}

SIMD_INLINE struct vector lanes_channels(vf32 color)
{
    return (struct vector){color[0], color[1], color[2]};
}
