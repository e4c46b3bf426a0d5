/*
 * A photographer's studio in neutral grey: a sweep that brightens toward the ceiling, and soft boxes. It is
 * fixed to the camera, as a studio is when the product turns. Being a formula, it needs no table, and
 * roughness blurs it by widening the boxes' edges.
 */
#pragma once

#include "mesh/kernels/lighting.h"

/* In view space: three perpendicular unit vectors, and the sines of half the angles that it spans. */
struct soft_box {
    float axis[3], across[3], along[3];
    float half_width, half_height, radiance;
};

#define SOFT_BOX_COUNT 4

SIMD_INLINE const struct soft_box *soft_box(int number)
{
    static const struct soft_box boxes[SOFT_BOX_COUNT] = {
        /* The key, high on the left. */
        {{-0.622F, -0.501F, -0.602F}, {0.695F, 0, -0.719F}, {0.360F, -0.865F, 0.349F}, 0.3F, 0.36F, 2.9F},
        /* The fill, a strip on the right. */
        {{0.856F, -0.121F, -0.503F}, {0.507F, 0, 0.862F}, {-0.104F, -0.993F, 0.061F}, 0.14F, 0.5F, 2.3F},
        /* Overhead. */
        {{0.101F, -0.962F, 0.253F}, {-0.995F, -0.105F, 0}, {0.027F, -0.252F, -0.967F}, 0.5F, 0.24F, 1.9F},
        /* A rim, behind on the left. */
        {{-0.752F, -0.100F, 0.652F}, {-0.655F, 0, -0.756F}, {0.076F, -0.995F, -0.066F}, 0.12F, 0.5F, 2.0F},
    };
    return &boxes[number];
}

/*
 * What the walls give in a direction, apart from the horizon's edge. Up is -y, and the camera's side is -z.
 */
SIMD_INLINE vf32 environment_sweep(struct triple direction, float contrast)
{
    return vf32_madd(direction.y, vf32_splat(-0.1F * contrast),
                     vf32_madd(direction.z, vf32_splat(-0.2F * contrast), vf32_splat(0.46F)));
}

#define HORIZON_STEP 0.17F

/* The light that a matte white surface gives back. It is about 1 where it faces the camera and upward. */
SIMD_INLINE vf32 environment_diffuse(struct triple normal)
{
    vf32 sum = vf32_madd(normal.y, vf32_splat(-HORIZON_STEP), environment_sweep(normal, 2.0F / 3));
#pragma GCC unroll 4
    for (int i = 0; i < SOFT_BOX_COUNT; i++) {
        const struct soft_box *box = soft_box(i);
        /* A wide source reaches a little way around the terminator. */
        vf32 cosine = triple_dot(normal, triple_splat(box->axis));
        vf32 around = vf32_max(0.4F - vf32_abs(cosine), (vf32){0});
        vf32 lit = vf32_madd(around * around, vf32_splat(0.625F), vf32_max(cosine, (vf32){0}));
        sum = vf32_madd(
            lit, vf32_splat(box->radiance * box->half_width * box->half_height * (float)(4 / M_PI)), sum);
    }
    return sum;
}

/* A band's share of a blurred direction. However wide the blur, the band gives the same light in all. */
SIMD_INLINE vf32 environment_band(vf32 offset, float half, vf32 blur, vf32 per_blur)
{
    vf32 reach = vf32_max(blur, vf32_splat(half)) - vf32_abs(offset);
    vf32 t = vf32_clamp(vf32_madd(reach, per_blur * 0.5F, vf32_splat(0.5F)), 0, 1);
    return t * t * (vf32_madd(t, vf32_splat(-2), vf32_splat(3)) * vf32_min(per_blur * half, vf32_splat(1)));
}

/* A vector of pixels that mirror the studio. */
struct reflection {
    struct triple direction;
    vf32 blur, per_blur, sharpness, sum;
    vf32 *light;
};

SIMD_INLINE void environment_add_box(const struct soft_box *box, struct reflection *reflections, int count)
{
    for (struct reflection *r = reflections; r < reflections + count; r++) {
        vf32 cosine = triple_dot(r->direction, triple_splat(box->axis));
        if (!vi32_signs(cosine > 0))
            continue;
        vf32 across = triple_dot(r->direction, triple_splat(box->across));
        vf32 along = triple_dot(r->direction, triple_splat(box->along));
        vf32 share = environment_band(across, box->half_width, r->blur, r->per_blur) *
                     environment_band(along, box->half_height, r->blur, r->per_blur);
        r->sum = vf32_madd(share, vf32_clamp(cosine, 0, 0.5F) * (2 * box->radiance), r->sum);
    }
}

/*
 * The light around up to RUN_LENGTH directions, for GGX lobes of width alpha. `lights` come in as the diffuse
 * light, which the widest lobes keep.
 */
SIMD_INLINE void environment_specular(const struct triple *directions, const vf32 *alphas, int count,
                                      vf32 *lights)
{
    struct reflection reflections[RUN_LENGTH];
    int total = 0;
    for (int i = 0; i < count; i++) {
        const vf32 matte = vf32_clamp(alphas[i] * 1.6F - 0.15F, 0, 1);
        if (!vi32_signs(matte < 1))
            continue;
        struct reflection *r = &reflections[total++];
        r->direction = directions[i];
        r->blur = vf32_min(vf32_madd(alphas[i], vf32_splat(1.8F), vf32_splat(0.04F)), vf32_splat(0.55F));
        r->per_blur = 1 / r->blur;
        r->sharpness = 1 - matte;
        r->sum = vf32_madd(vf32_clamp(directions[i].y * 0.6F * r->per_blur, -1, 1), vf32_splat(-HORIZON_STEP),
                           environment_sweep(directions[i], 1));
        r->light = &lights[i];
    }
    for (int i = 0; i < SOFT_BOX_COUNT; i++)
        environment_add_box(soft_box(i), reflections, total);
    for (struct reflection *r = reflections; r < reflections + total; r++)
        *r->light = vf32_madd(r->sum - *r->light, r->sharpness, *r->light);
}
