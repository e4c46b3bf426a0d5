/* The primitives of simd_float.h in NEON. */
#pragma once

SIMD_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

SIMD_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

SIMD_INLINE vf32 vf32_madd(vf32 a, vf32 b, vf32 c)
{
    return vfmaq_f32(c, a, b);
}

SIMD_INLINE vf32 vf32_rsqrt(vf32 a)
{
    vf32 guess = vrsqrteq_f32(a);
    guess *= vrsqrtsq_f32(a * guess, guess);
    return guess * vrsqrtsq_f32(a * guess, guess);
}

SIMD_INLINE vi32 vf32_round(vf32 a)
{
    return vcvtnq_s32_f32(a);
}

SIMD_INLINE vi32 vi32_min(vi32 a, vi32 b)
{
    return vminq_s32(a, b);
}

SIMD_INLINE vi32 vi32_max(vi32 a, vi32 b)
{
    return vmaxq_s32(a, b);
}

SIMD_INLINE vi32 vi32_select(vi32 signs, vi32 a, vi32 b)
{
    return vbslq_s32(vcltzq_s32(signs), a, b);
}

SIMD_INLINE unsigned vi32_signs(vi32 a)
{
    return vaddvq_u32(vcltzq_s32(a) & (vu32){1, 2, 4, 8});
}

SIMD_INLINE vi32 vi32_dot16(vi32 a, vi32 b)
{
    return vpaddq_s32(vmull_s16(vget_low_s16((vi16)a), vget_low_s16((vi16)b)),
                      vmull_high_s16((vi16)a, (vi16)b));
}

SIMD_INLINE vf32 vf32_join(const quad *const quads[SIMD_QUADS])
{
    return *quads[0];
}

SIMD_INLINE void vf32_transpose(vf32 rows[4])
{
    float64x2_t even01 = (float64x2_t)vtrn1q_f32(rows[0], rows[1]);
    float64x2_t odd01 = (float64x2_t)vtrn2q_f32(rows[0], rows[1]);
    float64x2_t even23 = (float64x2_t)vtrn1q_f32(rows[2], rows[3]);
    float64x2_t odd23 = (float64x2_t)vtrn2q_f32(rows[2], rows[3]);
    rows[0] = (vf32)vtrn1q_f64(even01, even23);
    rows[1] = (vf32)vtrn1q_f64(odd01, odd23);
    rows[2] = (vf32)vtrn2q_f64(even01, even23);
    rows[3] = (vf32)vtrn2q_f64(odd01, odd23);
}

SIMD_INLINE vi16 vi16_scale(vi16 a, vi16 share)
{
    return vqrdmulhq_s16(a, share);
}

SIMD_INLINE vi32 vi16_pack_bytes(vi16 a, vi16 b)
{
    return (vi32)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}
