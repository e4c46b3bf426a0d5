/*
 * The primitives of filtering and of packing colours. Half a vector of texels fits one vi16: half 0 has the
 * first two pixels of each group of four lanes, and half 1 the others, each as four channels.
 *
 * Each instruction set supplies:
 *   texels_shares(across, half)   what texels_mix needs of the low byte of each lane
 *   texels_mix(row, indices, half, shares)
 *                                 (255 - across) * (left - 128) + across * (right - 128), where the left
 *                                 texel is row[index] and the right one follows it
 *   texels_weight(words, half, k) word k of each lane, in all of its pixel's channels
 *   vi16_high(a, b)               a * b / 65536 rounded down, for b >= 0
 *   vf32_fraction(a)              a - floor(a), and from 0 to 1 whatever a is
 *   vf32_rough_sqrt(a)            to 11 bits, for a finite a > 0
 *   vi32_pack_opaque(r, g, b)     0xffRRGGBB, from values that are rounded and clamped; NaN gives 0
 */
#pragma once

#include "pixel/simd_float.h"

#if defined(SIMD_AVX2)

SIMD_INLINE vi16 texels_pick(vi32 lanes, int half, uint16_t bytes)
{
    const uint64_t first = (bytes + 0x808ULL * half) * 0x1000100010001, second = first + 0x404040404040404;
    return (vi16)_mm256_shuffle_epi8((__m256i)lanes, (__m256i){first, second, first, second});
}

SIMD_INLINE vi16 texels_shares(vi32 across, int half)
{
    return texels_pick(across, half, 0) ^ 0xff;
}

SIMD_INLINE vi16 texels_weight(vi32 words, int half, int k)
{
    return texels_pick(words, half, k ? 0x302 : 0x100);
}

/* Broadcasts are plain loads, and blends run on every port, unlike insertions. */
SIMD_INLINE __m256i texels_pair(const uint32_t *left)
{
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)left));
}

SIMD_INLINE vi16 texels_mix(const uint32_t *row, const int32_t *indices, int half, vi16 shares)
{
    const int32_t *at = half ? indices + 2 : indices;
    __m256i low = _mm256_blend_epi32(texels_pair(row + at[0]), texels_pair(row + at[1]), 0x0c);
    __m256i high = _mm256_blend_epi32(texels_pair(row + at[4]), texels_pair(row + at[5]), 0xc0);
    const __m256i order = {0x0703060205010400, 0x0f0b0e0a0d090c08, 0x0703060205010400, 0x0f0b0e0a0d090c08};
    __m256i pairs = _mm256_shuffle_epi8(_mm256_blend_epi32(low, high, 0xf0), order);
    return (vi16)_mm256_maddubs_epi16((__m256i)shares, (__m256i)((vu8)pairs ^ 0x80));
}

SIMD_INLINE vi16 vi16_high(vi16 a, vi16 b)
{
    return (vi16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vf32 vf32_fraction(vf32 a)
{
    return vf32_max(a - _mm256_floor_ps(a), (vf32){0});
}

SIMD_INLINE vi32 vi32_pack_opaque(vf32 red, vf32 green, vf32 blue)
{
    /* What is NaN or too low to convert becomes the lowest integer, and packing saturates. */
    const vf32 most = vf32_splat(255);
    __m256i low = _mm256_packs_epi32(_mm256_cvtps_epi32(_mm256_min_ps(most, blue)),
                                     _mm256_cvtps_epi32(_mm256_min_ps(most, green)));
    __m256i high = _mm256_packs_epi32(_mm256_cvtps_epi32(_mm256_min_ps(most, red)), _mm256_set1_epi32(255));
    const __m256i order = {0x0d0905010c080400, 0x0f0b07030e0a0602, 0x0d0905010c080400, 0x0f0b07030e0a0602};
    return (vi32)_mm256_shuffle_epi8(_mm256_packus_epi16(low, high), order);
}

#else

SIMD_INLINE vi16 texels_weight(vi32 words, int half, int k)
{
    const vi16 own = (vi16)words;
    const vi32 twice = (vi32)(half ? __builtin_shufflevector(own, own, 4, 4, 5, 5, 6, 6, 7, 7)
                                   : __builtin_shufflevector(own, own, 0, 0, 1, 1, 2, 2, 3, 3));
    return (vi16)(k ? __builtin_shufflevector(twice, twice, 1, 1, 3, 3)
                    : __builtin_shufflevector(twice, twice, 0, 0, 2, 2));
}

SIMD_INLINE vi16 texels_shares(vi32 across, int half)
{
    return texels_weight(across & 0xff, half, 0);
}

SIMD_INLINE vi16 texels_mix(const uint32_t *row, const int32_t *indices, int half, vi16 shares)
{
    typedef uint64_t pairs __attribute__((vector_size(SIMD_BYTES)));
    const int32_t *at = half ? indices + 2 : indices;
    uint64_t first, second;
    memcpy(&first, row + at[0], sizeof first);
    memcpy(&second, row + at[1], sizeof second);
    const vu8 none = {0},
              both = (vu8)__builtin_shufflevector((vu32)(pairs){first}, (vu32)(pairs){second}, 0, 4, 1, 5);
    vu16 left =
        (vu16)__builtin_shufflevector(both, none, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    vu16 right = (vu16)__builtin_shufflevector(both, none, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14,
                                               30, 15, 31);
    return (vi16)(left * ((vu16)shares ^ 0xff) + right * (vu16)shares - 128 * 255);
}

SIMD_INLINE vi16 vi16_high(vi16 a, vi16 b)
{
#if defined(SIMD_SSE2)
    return (vi16)_mm_mulhi_epi16((__m128i)a, (__m128i)b);
#elif defined(SIMD_NEON)
    return vqdmulhq_s16(a, b) >> 1;
#else
    for (int i = 0; i < 2 * SIMD_LANES; i++)
        a[i] = (int16_t)(a[i] * b[i] >> 16);
    return a;
#endif
}

SIMD_INLINE vf32 vf32_fraction(vf32 a)
{
    a = vf32_clamp(a, -1e9F, 1e9F);
    return a - vf32_floor(a);
}

SIMD_INLINE vi32 vi32_pack_opaque(vf32 red, vf32 green, vf32 blue)
{
    return vf32_round(vf32_clamp(red, 0, 255)) << 16 | vf32_round(vf32_clamp(green, 0, 255)) << 8 |
           vf32_round(vf32_clamp(blue, 0, 255)) | ~0xffffff;
}

#endif

SIMD_INLINE vf32 vf32_rough_sqrt(vf32 a)
{
#if defined(SIMD_AVX2)
    return a * _mm256_rsqrt_ps(a);
#elif defined(SIMD_SSE2)
    return a * _mm_rsqrt_ps(a);
#else
    return vf32_sqrt(a);
#endif
}

/* Word pair k of each pixel of two halves, back in the pixel's lane. */
SIMD_INLINE vi32 texels_join(const vi16 halves[2], int k)
{
    const vf32 a = (vf32)halves[0], b = (vf32)halves[1];
#if SIMD_LANES == 8
    return (vi32)(k ? __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15)
                    : __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14));
#else
    return (vi32)(k ? __builtin_shufflevector(a, b, 1, 3, 5, 7) : __builtin_shufflevector(a, b, 0, 2, 4, 6));
#endif
}
