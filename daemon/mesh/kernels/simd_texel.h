/*
 * The primitives of filtering and of packing colours. A pair is two texels as in struct mip_pair.
 *
 * Each instruction set supplies:
 *   texels_twice(a)               the low half of each lane, in both of its halves
 *   texels_shares(down)           what texels_mix needs of the low byte of each lane
 *   texels_mix(pairs, shares)     (255 - down) * upper + down * lower, for the two bytes of each 16 bits
 *   texels_pair_up(quads, upper, lower, indices)
 *                                 pairs from two rows of pixels: each group of four lanes of quads[i] gets
 *                                 the two that start at that group's index i
 *   texels_part(weight, across)   weight * the low byte of each lane / 256, in both halves; for weight >= 0
 *   vu32_pick_pairs(pair, table, indices)
 *                                 like vu32_gather_pairs, from a table of at least 9
 *   vi16_high(a, b)               a * b / 65536 rounded down, for b >= 0
 *   vf32_fraction(a)              a - floor(a), and from 0 to 1 whatever a is
 *   vf32_rough_sqrt(a)            to 11 bits, for a finite a > 0
 *   vi32_pack_opaque(r, g, b)     0xffRRGGBB, from values that are rounded and clamped; NaN gives 0
 */
#pragma once

#include "pixel/simd_float.h"

#if defined(SIMD_AVX2)

SIMD_INLINE vi16 texels_pick(vi32 lanes, uint32_t bytes)
{
    const vu32 firsts = {0, 0x04040404, 0x08080808, 0x0c0c0c0c, 0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    return (vi16)_mm256_shuffle_epi8((__m256i)lanes, (__m256i)(firsts + bytes));
}

SIMD_INLINE vi16 texels_twice(vi32 a)
{
    return texels_pick(a, 0x01000100);
}

SIMD_INLINE vi16 texels_shares(vi32 down)
{
    return texels_pick(down, 0) ^ 0xff;
}

SIMD_INLINE vi16 texels_mix(vf32 pairs, vi16 shares)
{
    return (vi16)_mm256_maddubs_epi16((__m256i)shares, (__m256i)pairs);
}

/* Broadcasts are plain loads, and blends run on every port, unlike insertions. */
SIMD_INLINE __m256i texels_load_two(const uint32_t *left)
{
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)left));
}

SIMD_INLINE __m256i texels_load_row(const uint32_t *row, const int32_t *at)
{
    __m256i low = _mm256_blend_epi32(texels_load_two(row + at[0]), texels_load_two(row + at[1]), 0x0c);
    __m256i high = _mm256_blend_epi32(texels_load_two(row + at[4]), texels_load_two(row + at[5]), 0xc0);
    return (__m256i)((vu8)_mm256_blend_epi32(low, high, 0xf0) ^ 0x80);
}

SIMD_INLINE void texels_pair_up(vf32 quads[4], const uint32_t *upper, const uint32_t *lower,
                                const int32_t *indices)
{
#pragma GCC unroll 2
    for (int i = 0; i < 4; i += 2) {
        const __m256i above = texels_load_row(upper, &indices[i]),
                      below = texels_load_row(lower, &indices[i]);
        quads[i] = (vf32)_mm256_unpacklo_epi8(above, below);
        quads[i + 1] = (vf32)_mm256_unpackhi_epi8(above, below);
    }
}

SIMD_INLINE vi16 texels_part(vi16 weight, vi32 across)
{
    return (vi16)_mm256_mulhi_epu16((__m256i)weight, (__m256i)texels_pick(across, 0x00800080));
}

SIMD_INLINE void vu32_pick_pairs(vu32 pair[2], const uint32_t *table, vi32 indices)
{
    if (__builtin_expect(vi32_signs(indices > 7), 0)) {
        uint32_t own[SIMD_LANES];
        vu32_store(own, (vu32)indices);
        vu32_gather_pairs(pair, table, own);
        return;
    }
    pair[0] = (vu32)_mm256_permutevar8x32_epi32((__m256i)vu32_load(table), (__m256i)indices);
    pair[1] = (vu32)_mm256_permutevar8x32_epi32((__m256i)vu32_load(table + 1), (__m256i)indices);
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

SIMD_INLINE vi16 texels_twice(vi32 a)
{
    return __builtin_shufflevector((vi16)a, (vi16)a, 0, 0, 2, 2, 4, 4, 6, 6);
}

SIMD_INLINE vi16 texels_shares(vi32 down)
{
    return texels_twice(down) & 0xff;
}

SIMD_INLINE vi16 texels_mix(vf32 pairs, vi16 shares)
{
    return ((vi16)((vu16)pairs << 8) >> 8) * (shares ^ 0xff) + ((vi16)pairs >> 8) * shares;
}

SIMD_INLINE void texels_pair_up(vf32 quads[4], const uint32_t *upper, const uint32_t *lower,
                                const int32_t *indices)
{
    typedef uint64_t halves __attribute__((vector_size(SIMD_BYTES)));
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        uint64_t above, below;
        memcpy(&above, upper + indices[i], sizeof above);
        memcpy(&below, lower + indices[i], sizeof below);
        quads[i] = (vf32)(__builtin_shufflevector((vu8)(halves){above}, (vu8)(halves){below}, 0, 16, 1, 17, 2,
                                                  18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) ^
                          0x80);
    }
}

SIMD_INLINE void vu32_pick_pairs(vu32 pair[2], const uint32_t *table, vi32 indices)
{
    uint32_t own[SIMD_LANES];
    vu32_store(own, (vu32)indices);
    vu32_gather_pairs(pair, table, own);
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

SIMD_INLINE vi16 texels_part(vi16 weight, vi32 across)
{
#if defined(SIMD_SSE2)
    return (vi16)_mm_mulhi_epu16((__m128i)weight, (__m128i)((vu16)texels_twice(across) << 8));
#else
    return vi16_high(weight, texels_shares(across) << 7) * 2;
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
