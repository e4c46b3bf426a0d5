/* The lighting formula, for a run of vectors of vertices, faces or pixels in view space. */
#pragma once

#include "mesh/kernels/canvas.h"

struct triple {
    vf32 x, y, z;
};

/*
 * One vector's lighting is a single long chain of dependent operations. Taking a run of vectors through one
 * short loop after another lets the processor overlap them, which more than doubles the speed.
 */
#define RUN_LENGTH 16

struct surface {
    /* Given. The normal is a unit vector, and the position is only needed by point lights and shadows. */
    struct triple normal, eye, position;
    vf32 specular, shininess;
    /* Worked out: a surface of colour C shows C * diffuse + gloss. */
    struct triple diffuse, gloss;
    /*
     * Scratch: N.H and then its logarithm, the lamp's share that arrives, and the lanes within the highlight.
     */
    vf32 alignment, reach;
    vi32 shines;
};

#define lighting_run SIMD_NAME(lighting_run)
#define lighting_dim SIMD_NAME(lighting_dim)
#define lighting_weigh_shadows SIMD_NAME(lighting_weigh_shadows)

/* Lights up to twice RUN_LENGTH surfaces. Only pixels are `shadowed`. */
void lighting_run(struct canvas *canvas, struct surface *surfaces, int count, bool shadowed);
/*
 * Sets `diffuse` to the lamps' light if nothing were in its way, and `gloss` to the part that shadows take.
 */
void lighting_weigh_shadows(struct canvas *canvas, struct surface *surfaces, int count);
/* Multiplies the `reach` of the pixels that are being shaded by what the lamp's shadows let through. */
void lighting_dim(const struct canvas *canvas, const struct lamp *lamp, struct surface *surfaces, int count);

SIMD_INLINE struct triple triple_splat(const float values[3])
{
    return (struct triple){vf32_splat(values[0]), vf32_splat(values[1]), vf32_splat(values[2])};
}

SIMD_INLINE struct triple triple_add(struct triple a, struct triple b)
{
    return (struct triple){a.x + b.x, a.y + b.y, a.z + b.z};
}

SIMD_INLINE struct triple triple_sub(struct triple a, struct triple b)
{
    return (struct triple){a.x - b.x, a.y - b.y, a.z - b.z};
}

SIMD_INLINE struct triple triple_mul(struct triple a, struct triple b)
{
    return (struct triple){a.x * b.x, a.y * b.y, a.z * b.z};
}

SIMD_INLINE struct triple triple_cross(struct triple a, struct triple b)
{
    return (struct triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

SIMD_INLINE struct triple triple_scale(struct triple a, vf32 factor)
{
    return (struct triple){a.x * factor, a.y * factor, a.z * factor};
}

SIMD_INLINE struct triple triple_select(vi32 signs, struct triple a, struct triple b)
{
    return (struct triple){vf32_select(signs, a.x, b.x), vf32_select(signs, a.y, b.y),
                           vf32_select(signs, a.z, b.z)};
}

/* a * factor + b */
SIMD_INLINE struct triple triple_madd(struct triple a, vf32 factor, struct triple b)
{
    return (struct triple){vf32_madd(a.x, factor, b.x), vf32_madd(a.y, factor, b.y),
                           vf32_madd(a.z, factor, b.z)};
}

SIMD_INLINE vf32 triple_dot(struct triple a, struct triple b)
{
    return vf32_madd(a.x, b.x, vf32_madd(a.y, b.y, a.z * b.z));
}

/* Finite for a zero vector too. */
SIMD_INLINE vf32 triple_inverse_length(struct triple a)
{
    return vf32_rsqrt(vf32_madd(a.x, a.x, vf32_madd(a.y, a.y, vf32_madd(a.z, a.z, vf32_splat(1e-36F)))));
}

SIMD_INLINE struct triple triple_unit(struct triple a)
{
    return triple_scale(a, triple_inverse_length(a));
}

/* The unit vector toward the eye, from a point anywhere along `ray`. */
SIMD_INLINE struct triple lighting_toward_eye(bool perspective, struct triple ray)
{
    if (!perspective)
        return (struct triple){.z = vf32_splat(-1)};
    return triple_scale(ray, -triple_inverse_length(ray));
}

SIMD_INLINE struct triple lighting_toward_lamp(const struct lamp *lamp, const struct surface *surface)
{
    struct triple from = triple_splat(lamp->from);
    return lamp->point ? triple_unit(triple_sub(from, surface->position)) : from;
}

/* The share of its light that a lamp sends to points from which it lies in this direction. */
SIMD_INLINE vf32 lighting_cone(const struct lamp *lamp, struct triple toward)
{
    if (!lamp->spot)
        return vf32_splat(1);
    vf32 ramp = vf32_clamp(triple_dot(triple_splat(lamp->axis), toward) + lamp->cone_offset, 0, 1);
    return ramp * ramp;
}

SIMD_INLINE struct triple lighting_apply(const struct surface *surface, struct triple color)
{
    return (struct triple){vf32_madd(color.x, surface->diffuse.x, surface->gloss.x),
                           vf32_madd(color.y, surface->diffuse.y, surface->gloss.y),
                           vf32_madd(color.z, surface->diffuse.z, surface->gloss.z)};
}
