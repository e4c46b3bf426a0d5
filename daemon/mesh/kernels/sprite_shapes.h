/* How much of a pixel a sprite covers. */
#pragma once

#include "mesh/kernels/lighting.h"
#include "mesh/sprites.h"

/* The sine of so many turns, to 0.001. They must fit an integer. */
SIMD_INLINE vf32 turn_sine(vf32 turns)
{
    const vf32 rest = turns - vf32_from_int(vf32_round(turns));
    const vf32 parabola = rest * (8 - 16 * vf32_abs(rest));
    return parabola * vf32_madd(vf32_abs(parabola), vf32_splat(0.225F), vf32_splat(0.775F));
}

/* A rougher one, from -1/16 to 1/16. */
SIMD_INLINE vf32 ripple(vf32 turns)
{
    const vf32 rest = turns - vf32_from_int(vf32_round(turns));
    return rest * (0.5F - vf32_abs(rest));
}

/* A texture fills a rectangle. */
static inline enum sprite_shape source_outline(const struct sprite_source *source)
{
    return source->instance->material->maps[MAP_COLOR].image ? SPRITE_SQUARE
                                                             : source->emission->emitter.shape;
}

/* Points of a sprite, which reaches from -1 to 1 along its axis and across it. */
struct spot {
    vf32 u, v;
};

/* At these distances from its centre, in pixels. It is linear. */
SIMD_INLINE struct spot sprite_spot(const struct sprite *sprite, vf32 x, vf32 y)
{
    const float per_length = 1 / sprite->length, per_width = 1 / sprite->width;
    return (struct spot){x * (sprite->cosine * per_length) + y * (sprite->sine * per_length),
                         y * (sprite->cosine * per_width) - x * (sprite->sine * per_width)};
}

/* From about 0 to 1, in billows that differ from one sprite to the next. */
SIMD_INLINE vf32 billows(uint32_t tag, struct spot at)
{
    const float first = (float)(tag & 63) / 64, second = (float)(tag >> 6 & 63) / 64;
    const vf32 across = ripple(at.v * 0.83F + first), along = ripple(at.u * 0.71F + second + across * 3);
    const vf32 fine = ripple((at.u + at.v) * 1.3F + along * 5) * ripple((at.u - at.v) * 1.1F + across * 4);
    return 0.55F + along * 4 + across * 2 + fine * 48;
}

SIMD_INLINE vf32 sprite_cover(const struct sprite *sprite, enum sprite_shape shape, struct spot at)
{
    if (shape == SPRITE_SQUARE)
        return vf32_clamp((1 - vf32_abs(at.u)) * sprite->length + SPRITE_FRINGE, 0, 1) *
               vf32_clamp((1 - vf32_abs(at.v)) * sprite->width + SPRITE_FRINGE, 0, 1);
    const vf32 square = vf32_madd(at.u, at.u, at.v * at.v);
    if (shape == SPRITE_POINT)
        return vf32_clamp((1 - vf32_sqrt(square + 1e-12F)) * sprite->width + SPRITE_FRINGE, 0, 1);
    const vf32 inside = vf32_max(1 - square, (vf32){0});
    if (shape == SPRITE_DISC)
        return inside * inside;
    const vf32 dense = vf32_clamp(inside * (billows(sprite->tag, at) + 0.55F) - 0.12F, 0, 1);
    return dense * dense;
}
