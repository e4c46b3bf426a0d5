/* Coverage in vectors: one 32-bit lane a pixel in registers, and one byte a pixel in memory. */
#pragma once

#include "pixel/simd_pixel.h"

SIMD_INLINE vu16 coverage_load_factors(const uint8_t *from)
{
#if defined(SIMD_AVX2)
    const vu32 spread = {0x80008000, 0x80018001, 0x80028002, 0x80038003,
                         0x80048004, 0x80058005, 0x80068006, 0x80078007};
    int64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (vu16)_mm256_shuffle_epi8(_mm256_set1_epi64x(bytes), (__m256i)spread);
#elif defined(SIMD_SSE2)
    __m128i bytes = _mm_loadu_si32(from);
    return (vu16)_mm_unpacklo_epi8(_mm_unpacklo_epi8(bytes, bytes), _mm_setzero_si128());
#elif defined(SIMD_NEON)
    uint32_t word;
    memcpy(&word, from, sizeof word);
    uint8x8_t bytes = vcreate_u8(word);
    return vmovl_u8(vzip1_u8(bytes, bytes));
#else
    return factors_from((vu32){from[0], from[1], from[2], from[3]});
#endif
}

/* Stores a byte for each lane, clamped to 0...255. */
SIMD_INLINE void coverage_store(uint8_t *to, vi32 levels)
{
#if defined(SIMD_AVX2)
    __m128i high = _mm256_extracti128_si256((__m256i)levels, 1);
    __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)levels), high);
    _mm_storeu_si64(to, _mm_packus_epi16(words, words));
#elif defined(SIMD_SSE2)
    __m128i words = _mm_packs_epi32((__m128i)levels, (__m128i)levels);
    int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
    memcpy(to, &bytes, sizeof bytes);
#elif defined(SIMD_NEON)
    uint16x4_t words = vqmovun_s32(levels);
    uint8x8_t bytes = vqmovn_u16(vcombine_u16(words, words));
    memcpy(to, &bytes, SIMD_LANES);
#else
    for (int i = 0; i < SIMD_LANES; i++)
        to[i] = (uint8_t)(levels[i] < 0 ? 0 : levels[i] > 255 ? 255 : levels[i]);
#endif
}

/* Each lane becomes the sum of itself and those before it. */
SIMD_INLINE vu32 coverage_running_sum(vu32 deltas)
{
#if defined(SIMD_AVX2)
    deltas += (vu32)_mm256_slli_si256((__m256i)deltas, 4);
    deltas += (vu32)_mm256_slli_si256((__m256i)deltas, 8);
    __m256i totals = _mm256_shuffle_epi32((__m256i)deltas, 0xff);
    return deltas + (vu32)_mm256_inserti128_si256(_mm256_setzero_si256(), _mm256_castsi256_si128(totals), 1);
#elif defined(SIMD_SSE2)
    deltas += (vu32)_mm_slli_si128((__m128i)deltas, 4);
    return deltas + (vu32)_mm_slli_si128((__m128i)deltas, 8);
#elif defined(SIMD_NEON)
    deltas += vextq_u32(vdupq_n_u32(0), deltas, 3);
    return deltas + vextq_u32(vdupq_n_u32(0), deltas, 2);
#else
    for (int i = 1; i < SIMD_LANES; i++)
        deltas[i] += deltas[i - 1];
    return deltas;
#endif
}

SIMD_INLINE vu32 coverage_magnitude(vi32 areas)
{
#if defined(SIMD_AVX2)
    return (vu32)_mm256_abs_epi32((__m256i)areas);
#elif defined(SIMD_NEON)
    return (vu32)vabsq_s32(areas);
#else
    vu32 negative = (vu32)(areas >> 31);
    return ((vu32)areas ^ negative) - negative;
#endif
}

/* Correctly rounded, so unlike vf32_rsqrt it is the same everywhere. */
SIMD_INLINE vf32 coverage_sqrt(vf32 values)
{
#if defined(SIMD_AVX2)
    return _mm256_sqrt_ps(values);
#elif defined(SIMD_SSE2)
    return _mm_sqrt_ps(values);
#elif defined(SIMD_NEON)
    return vsqrtq_f32(values);
#else
    for (int i = 0; i < SIMD_LANES; i++)
        values[i] = __builtin_sqrtf(values[i]);
    return values;
#endif
}
