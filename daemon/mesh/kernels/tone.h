/* Between sRGB values and linear light. */
#pragma once

#include "mesh/kernels/lighting.h"
#include "mesh/kernels/simd_texel.h"

SIMD_INLINE vf32 tone_decode_channel(vf32 value)
{
    /* A quartic fitted to the curve from 0 to 1, within a quarter of an 8-bit step. */
    value = vf32_clamp(value, 0, 1);
    vf32 curve = vf32_madd(value, vf32_splat(-0.102691F), vf32_splat(0.501253F));
    curve = vf32_madd(value, vf32_madd(value, curve, vf32_splat(0.574468F)), vf32_splat(0.025780F));
    return vf32_select(value < 0.04045F, value * (1 / 12.92F),
                       vf32_madd(value, curve, vf32_splat(0.001169F)));
}

SIMD_INLINE struct triple tone_decode(struct triple color)
{
    return (struct triple){tone_decode_channel(color.x), tone_decode_channel(color.y),
                           tone_decode_channel(color.z)};
}

/* For colours that may exceed 1. */
SIMD_INLINE struct triple tone_decode_bright(const float color[3])
{
    vf32 value = vf32_clamp((vf32){color[0], color[1], color[2]}, 0, 1e6F);
    value = vf32_select(value < 0.04045F, value / 12.92F, vf32_power((value + 0.055F) / 1.055F, 2.4F));
    return (struct triple){vf32_splat(value[0]), vf32_splat(value[1]), vf32_splat(value[2])};
}

SIMD_INLINE vf32 tone_encode_channel(vf32 light)
{
    /* Roots fitted to the curve, within a tenth of an 8-bit step. Their roughness adds as much. */
    light = vf32_clamp(light, 1e-9F, 1);
    vf32 root = vf32_rough_sqrt(light),
         curve = vf32_madd(light, vf32_splat(-0.055313F), vf32_splat(-0.076905F));
    curve = vf32_madd(vf32_rough_sqrt(root), vf32_splat(0.298115F),
                      vf32_madd(root, vf32_splat(0.833744F), curve));
    return vf32_select(light < 0.0031308F, light * 12.92F, curve);
}

SIMD_INLINE struct triple tone_encode(struct triple light)
{
    return (struct triple){tone_encode_channel(light.x), tone_encode_channel(light.y),
                           tone_encode_channel(light.z)};
}

/* The light from which highlights bend, and how fast they then lose their colour. */
#define TONE_KNEE 0.76F
#define TONE_BLEACH 0.15F
/* Darker light loses less than the 4%: what is left of it is TONE_TOE_GAIN times its square. */
#define TONE_TOE 0.08F
#define TONE_TOE_GAIN 6.25F

/*
 * Khronos PBR Neutral. It takes off the 4% that a dielectric reflects, so that base colours show as they are,
 * and bends only the highlights, toward white.
 */
SIMD_INLINE struct triple tone_map(struct triple light)
{
    const float knee = TONE_KNEE, room = 1 - knee;
    vf32 least = vf32_min(vf32_min(vf32_min(light.x, light.y), light.z), vf32_splat(TONE_TOE));
    vf32 offset = least - TONE_TOE_GAIN * least * least;
    light = triple_sub(light, (struct triple){offset, offset, offset});
    vf32 peak = vf32_max(vf32_max(vf32_max(light.x, light.y), light.z), vf32_splat(knee));
    if (!vi32_signs(peak > knee))
        return light;
    vf32 bent = 1 - room * room / (peak + (room - knee));
    vf32 kept = 1 / (TONE_BLEACH * (peak - bent) + 1), white = bent * (1 - kept);
    return triple_select(peak > knee,
                         triple_madd(light, bent / peak * kept, (struct triple){white, white, white}), light);
}
