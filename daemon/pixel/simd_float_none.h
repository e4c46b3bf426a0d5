/* The primitives of simd_float.h in plain C, which is the reference. */
#pragma once

SIMD_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    vf32 result = {0};
    for (int i = 0; i < SIMD_LANES; i++)
        result[i] = a[i] < b[i] ? a[i] : b[i];
    return result;
}

SIMD_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    vf32 result = {0};
    for (int i = 0; i < SIMD_LANES; i++)
        result[i] = a[i] > b[i] ? a[i] : b[i];
    return result;
}

SIMD_INLINE vf32 vf32_madd(vf32 a, vf32 b, vf32 c)
{
    return a * b + c;
}

SIMD_INLINE vf32 vf32_rsqrt(vf32 a)
{
    vf32 result = {0};
    for (int i = 0; i < SIMD_LANES; i++)
        result[i] = 1 / __builtin_sqrtf(a[i]);
    return result;
}

SIMD_INLINE vi32 vf32_round(vf32 a)
{
    vi32 result = {0};
    for (int i = 0; i < SIMD_LANES; i++)
        result[i] = (int32_t)__builtin_rintf(a[i]);
    return result;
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
    unsigned bits = 0;
    for (int i = 0; i < SIMD_LANES; i++)
        bits |= (unsigned)(a[i] < 0) << i;
    return bits;
}

SIMD_INLINE vi32 vi32_dot16(vi32 a, vi32 b)
{
    vi16 x = (vi16)a, y = (vi16)b;
    vi32 result = {0};
    for (int i = 0; i < SIMD_LANES; i++)
        result[i] = (int32_t)((int64_t)x[2 * i] * y[2 * i] + (int64_t)x[2 * i + 1] * y[2 * i + 1]);
    return result;
}

SIMD_INLINE vf32 vf32_join(const quad *const quads[SIMD_QUADS])
{
    return *quads[0];
}

SIMD_INLINE void vf32_transpose(vf32 rows[4])
{
    vf32 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    for (int i = 0; i < 4; i++)
        rows[i] = (vf32){a[i], b[i], c[i], d[i]};
}

SIMD_INLINE vi16 vi16_scale(vi16 a, vi16 share)
{
    vi16 result = {0};
    for (int i = 0; i < 2 * SIMD_LANES; i++)
        result[i] = (int16_t)((a[i] * share[i] + 0x4000) >> 15);
    return result;
}

SIMD_INLINE vi32 vi16_pack_bytes(vi16 a, vi16 b)
{
    vu8 bytes;
    for (int i = 0; i < SIMD_BYTES; i++) {
        const int value = i < 8 ? a[i] : b[i - 8];
        bytes[i] = (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
    }
    return (vi32)bytes;
}
