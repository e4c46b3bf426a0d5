/*
 * Across a small triangle, a colour that was lit at the corners is a straight ramp to within rounding.
 * Stepping that in 16-bit lanes costs less than a facet does, so the scan writes the finished colour.
 */
#pragma once

#include "pixel/simd_float.h"

/* Of a level of 255. That leaves room for colours from -2 to 2; sums may wrap outside the triangle. */
#define PAINT_FRACTION_BITS 6

/*
 * A triangle in each lane: blue, green, red and alpha at the first pixel of its first block, and per pixel.
 */
struct paints {
    uint64_t start[SIMD_LANES], per_x[SIMD_LANES], per_y[SIMD_LANES];
};

/* One triangle's channels in the left and right two columns of a block, and their steps per block. */
struct paint {
    vu16 left, right, across, down;
};

/* Stores each lane's four channels together, modulo 2^16. */
SIMD_INLINE void paints_store(uint64_t to[SIMD_LANES], const vi32 rgb[3], int alpha)
{
    const vi32 low = vi32_pair16(rgb[2], rgb[1]), high = vi32_pair16(rgb[0], vi32_splat(alpha));
#if SIMD_LANES == 8
    vu32_store(to, (vu32)__builtin_shufflevector(low, high, 0, 8, 1, 9, 4, 12, 5, 13));
    vu32_store(to + 4, (vu32)__builtin_shufflevector(low, high, 2, 10, 3, 11, 6, 14, 7, 15));
#else
    vu32_store(to, (vu32)__builtin_shufflevector(low, high, 0, 4, 1, 5));
    vu32_store(to + 2, (vu32)__builtin_shufflevector(low, high, 2, 6, 3, 7));
#endif
}

SIMD_INLINE vu16 paints_splat(const uint64_t from[SIMD_LANES], int lane)
{
    typedef uint64_t vu64 __attribute__((vector_size(SIMD_BYTES)));
    /* Shuffles that stay within groups of four lanes are cheaper, so that is the order of paints_store. */
    static const uint8_t places[] = {0, 1, 4, 5, 2, 3, 6, 7};
    return (vu16)((vu64){0} + from[SIMD_LANES == 8 ? places[lane] : lane]);
}

SIMD_INLINE struct paint paint_of(const struct paints *paints, int lane)
{
    const vu16 per_x = paints_splat(paints->per_x, lane), per_y = paints_splat(paints->per_y, lane);
    const vu16 second_column = (vu16)((vi32_lane_numbers() & 2) != 0);
    const vu16 second_row = (vu16)(vi32_lane_numbers() >= 4);
    const vu16 left = paints_splat(paints->start, lane) + (per_x & second_column) + (per_y & second_row);
    return (struct paint){left, left + per_x * 2, per_x * 4, per_y * SIMD_QUADS};
}

SIMD_INLINE struct paint paint_move(struct paint paint, vu16 step)
{
    return (struct paint){paint.left + step, paint.right + step, paint.across, paint.down};
}

SIMD_INLINE vi32 paint_colors(struct paint paint)
{
    return vi16_pack_bytes((vi16)paint.left >> PAINT_FRACTION_BITS, (vi16)paint.right >> PAINT_FRACTION_BITS);
}
