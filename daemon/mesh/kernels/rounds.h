/* What all shading of pixels shares: blocks that wait for it, and their facets' planes. */
#pragma once

#include "mesh/kernels/lighting.h"

/* One facet to shade in each pixel of a block, or 0. A block takes as many rounds as a pixel has facets. */
struct round {
    uint32_t facets[SIMD_LANES] __attribute__((aligned(SIMD_BYTES)));
    struct block *block;
    float x, y; /* of the block's first pixel */
};

#define shading_run SIMD_NAME(shading_run)

/* Gives premultiplied colours for up to RUN_LENGTH rounds. Each has some facets, and all are of one style. */
void shading_run(struct canvas *canvas, const struct style *style, const struct round *rounds, int count,
                 vi32 *colors);

/* Loads one field of the planes of pixel i in each row of the block. */
SIMD_INLINE vf32 load_column(const quad *field, const uint32_t *numbers, int i)
{
    const quad *parts[SIMD_QUADS];
    for (int part = 0; part < SIMD_QUADS; part++)
        parts[part] = (const quad *)((const char *)field + sizeof(struct plane) * numbers[4 * part + i]);
    return vf32_join(parts);
}

/* Evaluates each pixel's own plane before transposing, so that there is one transposition and not three. */
SIMD_INLINE void interpolate(vf32 fields[4], const struct plane *first, const uint32_t *numbers,
                             const struct round *round)
{
    vf32 x = vf32_splat(round->x), y = round->y + vf32_from_int(block_lane_y());
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vf32 row =
            vf32_madd(load_column(&first->per_y, numbers, i), y, load_column(&first->origin, numbers, i));
        fields[i] = vf32_madd(load_column(&first->per_x, numbers, i), i ? x + (float)i : x, row);
    }
    vf32_transpose(fields);
}

SIMD_INLINE struct triple triple_of(const vf32 fields[4])
{
    return (struct triple){fields[0], fields[1], fields[2]};
}

SIMD_INLINE vi32 pack_color(struct triple color, vf32 scale)
{
    vi32 red = vf32_round(vf32_clamp(color.x * scale, 0, 255));
    vi32 green = vf32_round(vf32_clamp(color.y * scale, 0, 255));
    vi32 blue = vf32_round(vf32_clamp(color.z * scale, 0, 255));
    return red << 16 | green << 8 | blue | OPAQUE;
}

/* Sets the surfaces' normals and eyes from interpolated normals and depths, and positions if need be. */
SIMD_INLINE void place_surfaces(const struct canvas *canvas, const struct round *rounds, int count,
                                vf32 (*main)[4], struct surface *surfaces)
{
    const struct frame *frame = canvas->frame;
    const bool perspective = frame->perspective, positioned = frame->has_point_lamp || frame->shadowed;
    const vf32 per_pixel = vf32_splat((float)(1 / frame->focal));
    const vf32 left = (vf32_from_int(block_lane_x()) - (float)canvas->centre_x / SUBPIXELS) * per_pixel;
    const vf32 top = (vf32_from_int(block_lane_y()) - (float)canvas->centre_y / SUBPIXELS) * per_pixel;
    for (int i = 0; i < count; i++) {
        struct triple ray = {vf32_madd(vf32_splat(rounds[i].x), per_pixel, left),
                             vf32_madd(vf32_splat(rounds[i].y), per_pixel, top), vf32_splat(1)};
        surfaces[i].normal = triple_unit(triple_of(main[i]));
        surfaces[i].eye = lighting_toward_eye(perspective, ray);
        if (positioned)
            surfaces[i].position =
                perspective ? triple_scale(ray, 1 / main[i][3]) : (struct triple){ray.x, ray.y, -main[i][3]};
    }
}
