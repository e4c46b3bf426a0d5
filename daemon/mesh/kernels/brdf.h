/* How glTF's metallic-roughness surfaces reflect light, for the rasterizer and for rays. */
#pragma once

#include "mesh/kernels/lighting.h"
#include "mesh/kernels/simd_texel.h"

/* A smoother surface would shrink a lamp's highlight to a pixel that flickers. */
#define LEAST_ROUGHNESS 0.07F
#define DIELECTRIC_REFLECTANCE 0.04F

/* A vector of pixels, in linear light. */
struct matter {
    struct triple normal;
    struct triple albedo, reflectance; /* the diffuse colour, and the specular one seen head-on */
    vf32 roughness, facing;            /* the latter is N.V */
    vf32 alpha2, unmasked;             /* roughness^4, and the root in the masking term for the eye */
    struct triple light;               /* what leaves toward the eye, so far */
};

SIMD_INLINE void brdf_mix(struct matter *m, struct triple base, vf32 metallic, vf32 roughness)
{
    const vf32 dielectric = DIELECTRIC_REFLECTANCE * (1 - metallic);
    m->albedo = triple_scale(base, 1 - metallic);
    m->reflectance = triple_madd(base, metallic, (struct triple){dielectric, dielectric, dielectric});
    m->roughness = vf32_clamp(roughness, LEAST_ROUGHNESS, 1);
}

/* Needs the normal and the roughness. */
SIMD_INLINE void brdf_face(struct matter *m, struct triple eye)
{
    m->facing = vf32_clamp(vf32_abs(triple_dot(m->normal, eye)), 1e-4F, 1);
    m->alpha2 = (m->roughness * m->roughness) * (m->roughness * m->roughness);
    m->unmasked = vf32_rough_sqrt(vf32_madd(m->facing * m->facing, 1 - m->alpha2, m->alpha2));
}

/*
 * What a surface mirrors of even light is reflectance * scale + bias. This is Karis's fit to that integral.
 */
static inline void brdf_mirrored_shares(const struct matter *matters, int count, struct triple *shares)
{
    vf32 grazing[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        const vf32 rough = matters[i].roughness, smooth = 1 - rough;
        grazing[i] = vf32_madd(vf32_min(smooth * smooth, vf32_exp2(-9.28F * matters[i].facing)),
                               smooth * 1.04F, 1.04F * 0.0425F - 1.04F * 0.0275F * rough);
    }
    for (int i = 0; i < count; i++) {
        const struct matter *m = &matters[i];
        vf32 scale = (1.04F - 0.572F * m->roughness) - grazing[i];
        vf32 bias = vf32_max(grazing[i] + (0.022F * m->roughness - 0.04F), (vf32){0});
        struct triple once = triple_madd(m->reflectance, scale, (struct triple){bias, bias, bias});
        /* Light that bounces again between the bumps keeps rough metal from going dark. */
        shares[i] = triple_madd(triple_mul(once, m->reflectance), 1 / (scale + bias) - 1, once);
    }
}

/* One lamp at a vector of pixels. */
struct incidence {
    struct matter *matter;
    vf32 cosine, alignment, turn; /* N.L, N.H and 1 - V.H */
    vf32 strength;                /* N.L times the share of the light that arrives */
};

SIMD_INLINE void brdf_meet(struct incidence *at, struct matter *matter, const struct lamp *lamp,
                           const struct surface *surface)
{
    const struct triple toward = lighting_toward_lamp(lamp, surface), half = triple_add(toward, surface->eye);
    const vf32 per_length = triple_inverse_length(half);
    at->matter = matter;
    at->cosine = vf32_max(triple_dot(matter->normal, toward), (vf32){0});
    at->alignment = vf32_clamp(triple_dot(matter->normal, half) * per_length, 0, 1);
    at->turn = 1 - triple_dot(surface->eye, half) * per_length;
    at->strength = at->cosine * lighting_cone(lamp, toward);
}

/* The BRDF times pi, so that a matte surface that faces a lamp of intensity 1 shows its colour. */
SIMD_INLINE struct triple brdf_reflect(const struct incidence *at)
{
    const struct matter *m = at->matter;
    const vf32 rest = 1 - m->alpha2, spread = 1 - at->alignment * at->alignment * rest;
    const vf32 unshadowed = vf32_rough_sqrt(vf32_madd(at->cosine * at->cosine, rest, m->alpha2));
    const vf32 lobe =
        0.5F * m->alpha2 / (spread * spread * vf32_madd(at->cosine, m->unmasked, m->facing * unshadowed));
    const vf32 square = at->turn * at->turn, fifth = square * square * at->turn;
    const struct triple fresnel =
        triple_madd(m->reflectance, 1 - fifth, (struct triple){fifth, fifth, fifth});
    return triple_add(m->albedo,
                      triple_mul(fresnel, triple_sub((struct triple){lobe, lobe, lobe}, m->albedo)));
}
