/* The primitives of simd_float.h in AVX2. */
#pragma once

SIMD_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return _mm256_min_ps(a, b);
}

SIMD_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return _mm256_max_ps(a, b);
}

SIMD_INLINE vf32 vf32_madd(vf32 a, vf32 b, vf32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

SIMD_INLINE vf32 vf32_rsqrt(vf32 a)
{
    vf32 guess = _mm256_rsqrt_ps(a);
    return guess * _mm256_fmadd_ps(a * -0.5F, guess * guess, _mm256_set1_ps(1.5F));
}

SIMD_INLINE vi32 vf32_round(vf32 a)
{
    return (vi32)_mm256_cvtps_epi32(a);
}

SIMD_INLINE vi32 vi32_min(vi32 a, vi32 b)
{
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi32 vi32_max(vi32 a, vi32 b)
{
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi32 vi32_select(vi32 signs, vi32 a, vi32 b)
{
    /* gcc 12 puts a needless comparison before the intrinsic. */
    vi32 result;
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(result) : "x"(b), "xm"(a), "x"(signs));
    return result;
}

SIMD_INLINE unsigned vi32_signs(vi32 a)
{
    return (unsigned)_mm256_movemask_ps((vf32)a);
}

SIMD_INLINE vi32 vi32_dot16(vi32 a, vi32 b)
{
    return (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vf32 vf32_join(const quad *const quads[SIMD_QUADS])
{
    return _mm256_insertf128_ps(_mm256_castps128_ps256(*quads[0]), *quads[1], 1);
}

SIMD_INLINE void vf32_transpose(vf32 rows[4])
{
    vf32 low01 = _mm256_unpacklo_ps(rows[0], rows[1]), high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    vf32 low23 = _mm256_unpacklo_ps(rows[2], rows[3]), high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm256_shuffle_ps(low01, low23, 0xee);
    rows[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm256_shuffle_ps(high01, high23, 0xee);
}

SIMD_INLINE vi16 vi16_scale(vi16 a, vi16 share)
{
    return (vi16)_mm256_mulhrs_epi16((__m256i)a, (__m256i)share);
}

SIMD_INLINE vi32 vi16_pack_bytes(vi16 a, vi16 b)
{
    return (vi32)_mm256_packus_epi16((__m256i)a, (__m256i)b);
}
