/* The lighting formula, for one vector of vertices, faces or pixels in view space. */
#pragma once

#include "mesh/kernels/canvas.h"

struct triple {
    vf32 x, y, z;
};

/* A surface of colour C shows C * diffuse + specular. */
struct lighting {
    struct triple diffuse, specular;
};

SIMD_INLINE struct triple triple_splat(const float values[3])
{
    return (struct triple){vf32_splat(values[0]), vf32_splat(values[1]), vf32_splat(values[2])};
}

SIMD_INLINE struct triple triple_scale(struct triple a, vf32 factor)
{
    return (struct triple){a.x * factor, a.y * factor, a.z * factor};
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
SIMD_INLINE struct triple lighting_toward_eye(const struct frame *frame, struct triple ray)
{
    if (!frame->perspective)
        return (struct triple){.z = vf32_splat(-1)};
    return triple_scale(ray, -triple_inverse_length(ray));
}

SIMD_INLINE struct lighting lighting_at(const struct frame *frame, struct triple position,
                                        struct triple normal, struct triple eye, vf32 specular,
                                        vf32 shininess)
{
    struct lighting sum = {.diffuse = triple_splat(frame->view->ambient)};
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        struct triple light = triple_splat(lamp->from), color = triple_splat(lamp->color);
        if (lamp->point)
            light = triple_unit(
                (struct triple){light.x - position.x, light.y - position.y, light.z - position.z});
        sum.diffuse = triple_madd(color, vf32_max(triple_dot(normal, light), (vf32){0}), sum.diffuse);

        struct triple half = {light.x + eye.x, light.y + eye.y, light.z + eye.z};
        vf32 cosine = triple_dot(normal, half) * triple_inverse_length(half);
        /* c^s < e^(-s (1 - c)), so outside the highlight nothing is lost by leaving the power out. */
        if (vi32_signs((shininess * (1 - cosine) < 10) & (specular > 0))) {
            vf32 highlight = specular * vf32_pow(vf32_clamp(cosine, 0, 1), shininess);
            sum.specular = triple_madd(color, highlight, sum.specular);
        }
    }
    return sum;
}

SIMD_INLINE struct triple lighting_apply(struct lighting light, struct triple color)
{
    return (struct triple){vf32_madd(color.x, light.diffuse.x, light.specular.x),
                           vf32_madd(color.y, light.diffuse.y, light.specular.y),
                           vf32_madd(color.z, light.diffuse.z, light.specular.z)};
}
