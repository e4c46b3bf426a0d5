/*
 * Operations on 32-bit lanes. A mask is a vi32 whose lanes are 0 or -1. A vector is also SIMD_QUADS groups of
 * four lanes, which is how records of four floats become one vector for each field, and back.
 *
 * Each instruction set supplies:
 *   vf32_min(a, b), vf32_max(a, b)   b where a is NaN
 *   vf32_madd(a, b, c)               a * b + c, fused on some sets
 *   vf32_rsqrt(a)                    1 / sqrt(a) to 21 bits, for a finite a > 0
 *   vf32_round(a)                    the nearest whole number, which must fit
 *   vi32_min(a, b), vi32_max(a, b)
 *   vi32_select(signs, a, b)         a in the lanes where `signs` is negative, else b
 *   vi32_signs(a)                    a bit for each negative lane
 *   vi32_dot16(a, b)                 low * low + high * high, of the signed 16-bit halves
 *   vi16_scale(a, share)             a * share / 32768 rounded, in 16-bit lanes, for |a| < 8192
 *   vi16_pack_bytes(a, b)            eight of a and eight of b, clamped to 0..255, in each four lanes
 *   vf32_join(quads)                 a vector from SIMD_QUADS pointers
 *   vf32_transpose(rows)             transposes four vectors within each group of four lanes
 */
#pragma once

#include "pixel/simd.h"

#define SIMD_QUADS (SIMD_LANES / 4)

typedef float quad __attribute__((vector_size(16)));

#if defined(SIMD_AVX2)
#include "pixel/simd_float_avx2.h"
#elif defined(SIMD_SSE2)
#include "pixel/simd_float_sse2.h"
#elif defined(SIMD_NEON)
#include "pixel/simd_float_neon.h"
#else
#include "pixel/simd_float_none.h"
#endif

SIMD_INLINE vf32 vf32_splat(float value)
{
    /* Subtracting zero changes no float, so only the broadcast remains; adding it would change -0. */
    return value - (vf32){0};
}

SIMD_INLINE vi32 vi32_splat(int32_t value)
{
    return (vi32){0} + value;
}

SIMD_INLINE vi32 vi32_lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (vi32)vu32_load(numbers);
}

/* The mask whose vi32_signs are `lanes`. */
SIMD_INLINE vi32 vi32_lane_mask(unsigned lanes)
{
    static const int32_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    return (vi32_splat((int32_t)lanes) & (vi32)vu32_load(bits)) > 0;
}

SIMD_INLINE int32_t vi32_greatest(vi32 a)
{
#if SIMD_LANES == 8
    a = vi32_max(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
    a = vi32_max(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return vi32_max(a, __builtin_shufflevector(a, a, 1, 0, 3, 2, 5, 4, 7, 6))[0];
#else
    a = vi32_max(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
    return vi32_max(a, __builtin_shufflevector(a, a, 1, 0, 3, 2))[0];
#endif
}

SIMD_INLINE vf32 vf32_load(const float *from)
{
    return (vf32)vu32_load(from);
}

SIMD_INLINE vf32 vf32_from_int(vi32 value)
{
    return __builtin_convertvector(value, vf32);
}

SIMD_INLINE vf32 vf32_abs(vf32 value)
{
    return (vf32)((vi32)value & INT32_MAX);
}

/* NaN becomes `low`. */
SIMD_INLINE vf32 vf32_clamp(vf32 value, float low, float high)
{
    return vf32_min(vf32_max(value, vf32_splat(low)), vf32_splat(high));
}

SIMD_INLINE vf32 vf32_select(vi32 signs, vf32 a, vf32 b)
{
#if defined(SIMD_AVX2)
    /* Through integers, gcc 12 would load a second time what it has just compared. */
    vf32 result;
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(result) : "x"(b), "x"(a), "x"(signs));
    return result;
#else
    return (vf32)vi32_select(signs, (vi32)a, (vi32)b);
#endif
}

/* ~(a > b), for which gcc 12 takes two instructions. */
SIMD_INLINE vi32 vf32_not_above(vf32 a, vf32 b)
{
#if defined(SIMD_AVX2)
    return (vi32)_mm256_cmp_ps(a, b, _CMP_NGT_US);
#elif defined(SIMD_SSE2)
    return (vi32)_mm_cmpngt_ps(a, b);
#else
    return ~(a > b);
#endif
}

/* The low halves of two numbers in one lane, for vi32_dot16. */
SIMD_INLINE vi32 vi32_pair16(vi32 low, vi32 high)
{
    return (low & 0xffff) | (vi32)((vu32)high << 16);
}

/* Lane i of fields[k] becomes records[indices[i]][k]. */
SIMD_INLINE void vf32_gather_quads(vf32 fields[4], const quad *records, const uint16_t *indices)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const quad *parts[SIMD_QUADS];
        for (int part = 0; part < SIMD_QUADS; part++)
            parts[part] = &records[indices[4 * part + i]];
        fields[i] = vf32_join(parts);
    }
    vf32_transpose(fields);
}

SIMD_INLINE quad vf32_quad(vf32 value, int part)
{
    return (quad){value[4 * part], value[4 * part + 1], value[4 * part + 2], value[4 * part + 3]};
}

/* records[i] becomes lane i of a, b, c and d. */
SIMD_INLINE void vf32_store_quads(quad *records, vf32 a, vf32 b, vf32 c, vf32 d)
{
    vf32 rows[4] = {a, b, c, d};
    vf32_transpose(rows);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        for (int part = 0; part < SIMD_QUADS; part++)
            records[4 * part + i] = vf32_quad(rows[i], part);
}

/* For values from 0 up, with an error that vanishes near 1, so that high powers stay right. 0 gives -127. */
SIMD_INLINE vf32 vf32_log2(vf32 value)
{
    const int32_t sqrt_half = 0x3f3504f3;
    vi32 octave = ((vi32)value - sqrt_half) >> 23;
    vf32 mantissa = (vf32)((vu32)value - ((vu32)octave << 23));
    vf32 t = (mantissa - 1) / (mantissa + 1);
    return vf32_madd(t, vf32_madd(t * t, vf32_splat(0.9791F), vf32_splat(2.88523F)), vf32_from_int(octave));
}

/* To about 1e-4 of the result, for powers from -125 to 125. */
SIMD_INLINE vf32 vf32_exp2(vf32 power)
{
    vi32 whole = vf32_round(power);
    vf32 rest = power - vf32_from_int(whole);
    vf32 series = vf32_madd(rest, vf32_splat(0.0550087F), vf32_splat(0.2422107F));
    series = vf32_madd(rest, vf32_madd(rest, series, vf32_splat(0.6932829F)), vf32_splat(1));
    return (vf32)((vu32)series + ((vu32)whole << 23));
}

/* For a base above 0 and a result from 2^-125 to 2^125. */
SIMD_INLINE vf32 vf32_power(vf32 base, float exponent)
{
    return vf32_exp2(vf32_log2(base) * exponent);
}

/* For a finite value above 0. */
SIMD_INLINE vf32 vf32_sqrt(vf32 value)
{
    return value * vf32_rsqrt(value);
}

/* For values that fit an integer. */
SIMD_INLINE vf32 vf32_floor(vf32 value)
{
    vi32 nearest = vf32_round(value);
    return vf32_from_int(nearest + (vf32_from_int(nearest) > value));
}

/* The value, negated in the lanes where `sign` is negative. */
SIMD_INLINE vf32 vf32_flip(vf32 value, vf32 sign)
{
    return (vf32)((vi32)value ^ ((vi32)sign & INT32_MIN));
}

/* pair[k] becomes words[indices + k], with half the loads of two gathers. */
SIMD_INLINE void vu32_gather_pairs(vu32 pair[2], const uint32_t *words, const uint32_t indices[SIMD_LANES])
{
    typedef double doubles __attribute__((vector_size(SIMD_BYTES)));
    double both[SIMD_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++)
        memcpy(&both[lane], &words[indices[lane]], sizeof *both);
#if SIMD_LANES == 8
    vf32 a = (vf32)(doubles){both[0], both[1], both[4], both[5]};
    vf32 b = (vf32)(doubles){both[2], both[3], both[6], both[7]};
    pair[0] = (vu32)__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14);
    pair[1] = (vu32)__builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
#else
    vf32 a = (vf32)(doubles){both[0], both[1]}, b = (vf32)(doubles){both[2], both[3]};
    pair[0] = (vu32)__builtin_shufflevector(a, b, 0, 2, 4, 6);
    pair[1] = (vu32)__builtin_shufflevector(a, b, 1, 3, 5, 7);
#endif
}
