/* The primitives of simd_float.h in SSE2. */
#pragma once

SIMD_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return _mm_min_ps(a, b);
}

SIMD_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return _mm_max_ps(a, b);
}

SIMD_INLINE vf32 vf32_madd(vf32 a, vf32 b, vf32 c)
{
    return a * b + c;
}

SIMD_INLINE vf32 vf32_rsqrt(vf32 a)
{
    vf32 guess = _mm_rsqrt_ps(a);
    return guess * (1.5F - a * 0.5F * (guess * guess));
}

SIMD_INLINE vi32 vf32_round(vf32 a)
{
    return (vi32)_mm_cvtps_epi32(a);
}

SIMD_INLINE vi32 vi32_min(vi32 a, vi32 b)
{
    return b ^ ((a ^ b) & (a < b));
}

SIMD_INLINE vi32 vi32_max(vi32 a, vi32 b)
{
    return b ^ ((a ^ b) & (a > b));
}

SIMD_INLINE vi32 vi32_select(vi32 signs, vi32 a, vi32 b)
{
    vi32 mask = signs >> 31;
    return (a & mask) | (b & ~mask);
}

SIMD_INLINE unsigned vi32_signs(vi32 a)
{
    return (unsigned)_mm_movemask_ps((vf32)a);
}

SIMD_INLINE vi32 vi32_dot16(vi32 a, vi32 b)
{
    return (vi32)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

SIMD_INLINE vf32 vf32_join(const quad *const quads[SIMD_QUADS])
{
    return *quads[0];
}

SIMD_INLINE void vf32_transpose(vf32 rows[4])
{
    vf32 low01 = _mm_unpacklo_ps(rows[0], rows[1]), high01 = _mm_unpackhi_ps(rows[0], rows[1]);
    vf32 low23 = _mm_unpacklo_ps(rows[2], rows[3]), high23 = _mm_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm_shuffle_ps(low01, low23, 0xee);
    rows[2] = _mm_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm_shuffle_ps(high01, high23, 0xee);
}

SIMD_INLINE vi16 vi16_scale(vi16 a, vi16 share)
{
    return ((vi16)_mm_mulhi_epi16((__m128i)(a * 4), (__m128i)share) + 1) >> 1;
}

SIMD_INLINE vi32 vi16_pack_bytes(vi16 a, vi16 b)
{
    return (vi32)_mm_packus_epi16((__m128i)a, (__m128i)b);
}
