/*
 * Arithmetic on vectors of premultiplied pixels, for kernel sources only. Each operation gives the same bits
 * on every instruction set.
 */
#pragma once

#include <stdbool.h>

#include "pixel/simd.h"

/* Rounds to nearest. No lane may exceed 255 * 255. */
SIMD_INLINE vu16 vu16_div255(vu16 value)
{
#if defined(SIMD_AVX2)
    return (vu16)_mm256_mulhi_epu16((__m256i)(value + 128), _mm256_set1_epi16(257));
#elif defined(SIMD_SSE2)
    return (vu16)_mm_mulhi_epu16((__m128i)(value + 128), _mm_set1_epi16(257));
#elif defined(SIMD_NEON)
    return vrshrq_n_u16(vrsraq_n_u16(value, value, 8), 8);
#else
    value += 128;
    return (value + (value >> 8)) >> 8;
#endif
}

/* Adds channel by channel and stops at 255, so that a colour brighter than its alpha spoils no neighbour. */
SIMD_INLINE vu32 pixels_add(vu32 a, vu32 b)
{
#if defined(SIMD_AVX2)
    return (vu32)_mm256_adds_epu8((__m256i)a, (__m256i)b);
#elif defined(SIMD_SSE2)
    return (vu32)_mm_adds_epu8((__m128i)a, (__m128i)b);
#elif defined(SIMD_NEON)
    return (vu32)vqaddq_u8((vu8)a, (vu8)b);
#else
    vu8 sum = (vu8)a + (vu8)b;
    return (vu32)(sum | (vu8)(sum < (vu8)a));
#endif
}

SIMD_INLINE bool pixels_all_zero(vu32 pixels)
{
#if defined(SIMD_AVX2)
    return _mm256_testz_si256((__m256i)pixels, (__m256i)pixels);
#elif defined(SIMD_SSE2)
    return _mm_movemask_epi8((__m128i)(pixels == 0)) == 0xffff;
#elif defined(SIMD_NEON)
    return vmaxvq_u32(pixels) == 0;
#else
    return !(pixels[0] | pixels[1] | pixels[2] | pixels[3]);
#endif
}

SIMD_INLINE bool pixels_all_opaque(vu32 pixels)
{
    return pixels_all_zero(~pixels & 0xff000000);
}

/* A factor is a number up to 255 in both halves of a pixel's lane. */
SIMD_INLINE vu16 factors_from(vu32 values)
{
    return (vu16)(values | values << 16);
}

SIMD_INLINE vu16 pixels_alpha(vu32 pixels)
{
#if defined(SIMD_AVX2)
    const vu32 alpha_bytes = {0x80038003, 0x80078007, 0x800b800b, 0x800f800f,
                              0x80038003, 0x80078007, 0x800b800b, 0x800f800f};
    return (vu16)_mm256_shuffle_epi8((__m256i)pixels, (__m256i)alpha_bytes);
#else
    return factors_from(pixels >> 24);
#endif
}

/* pixel_scale in each lane. Even and odd channels are worked apart, which needs no shuffles. */
SIMD_INLINE vu32 pixels_scale(vu32 pixels, vu16 factors)
{
    vu16 even = vu16_div255(((vu16)pixels & 0xff) * factors);
    vu16 odd = vu16_div255(((vu16)pixels >> 8) * factors);
    return (vu32)(even | odd << 8);
}

SIMD_INLINE vu32 pixels_over(vu32 above, vu32 below)
{
    return pixels_add(above, pixels_scale(below, pixels_alpha(~above)));
}

/* A share is a number up to 256 in both halves of a pixel's lane. Equal pixels stay as they are. */
SIMD_INLINE vu32 pixels_mix(vu32 a, vu32 b, vu16 share_of_b)
{
    vu16 share_of_a = 256 - share_of_b;
    vu16 even = ((vu16)a & 0xff) * share_of_a + ((vu16)b & 0xff) * share_of_b + 128;
    vu16 odd = ((vu16)a >> 8) * share_of_a + ((vu16)b >> 8) * share_of_b + 128;
    return (vu32)(even >> 8 | (odd & 0xff00));
}

/* The first and the second pixel of each pair in two vectors. */
SIMD_INLINE vu32 pixels_lefts(vu32 low, vu32 high)
{
#if SIMD_LANES == 8
    return __builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14);
#else
    return __builtin_shufflevector(low, high, 0, 2, 4, 6);
#endif
}

SIMD_INLINE vu32 pixels_rights(vu32 low, vu32 high)
{
#if SIMD_LANES == 8
    return __builtin_shufflevector(low, high, 1, 3, 5, 7, 9, 11, 13, 15);
#else
    return __builtin_shufflevector(low, high, 1, 3, 5, 7);
#endif
}

SIMD_INLINE vu32 pixels_mix_pairs(const uint32_t pairs[2 * SIMD_LANES], vu16 share_of_right)
{
    vu32 low = vu32_load(pairs), high = vu32_load(pairs + SIMD_LANES);
    return pixels_mix(pixels_lefts(low, high), pixels_rights(low, high), share_of_right);
}
