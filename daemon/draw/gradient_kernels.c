/*
 * Compiled once for each instruction set. Each pixel's colour is worked out in floats, with no table to build
 * or to show bands. Positions are stepped from the tile's corner, so they don't depend on the box asked for.
 */
#include "draw/gradient_kernels.h"

#include <float.h>

#include "draw/gradient.h"
#include "pixel/simd_float.h"
#include "pixel/simd_pixel_coverage.h"

/* The angle of (u, v) in turns from 0 up to 1, to within 2e-6. */
SIMD_INLINE vf32 turns_of(vf32 u, vf32 v)
{
    vf32 across = vf32_abs(u), down = vf32_abs(v);
    vf32 slope = vf32_min(across, down) / vf32_max(vf32_max(across, down), vf32_splat(FLT_MIN));
    vf32 square = slope * slope;
    vf32 series = (0.00331601F * square - 0.01354935F) * square + 0.02867321F;
    vf32 turns = ((series * square - 0.05256880F) * square + 0.15913362F) * slope;
    turns = vf32_select(down > across, 0.25F - turns, turns);
    turns = vf32_select(u < 0, 0.5F - turns, turns);
    return vf32_select(v < 0, vf32_min(1 - turns, vf32_splat(1 - FLT_EPSILON)), turns);
}

SIMD_INLINE vf32 offsets_at(enum gradient_kind kind, vf32 u, vf32 v)
{
    if (kind == GRADIENT_LINEAR)
        return u;
    return kind == GRADIENT_RADIAL ? coverage_sqrt(u * u + v * v) : turns_of(u, v);
}

/* Adding 2^23 rounds a value to a whole number and leaves that in the low bits. */
SIMD_INLINE vu32 low_byte_rounded(vf32 value)
{
    return (vu32)(value + 0x1p23F);
}

SIMD_INLINE vu32 ramp_colors(const struct ramp *ramp, vf32 offsets, bool opaque)
{
    vf32 share = vf32_clamp((offsets - ramp->start) * ramp->scale, 0, 1);
    vf32 red = ramp->color[0] + ramp->change[0] * share;
    vf32 green = ramp->color[1] + ramp->change[1] * share;
    vf32 blue = ramp->color[2] + ramp->change[2] * share;
    vu32 alphas = vu32_splat(0xff000000);
    if (!opaque) {
        /* Scaling by the rounded alpha keeps every channel within it. */
        vf32 biased = (vf32)low_byte_rounded(ramp->color[3] + ramp->change[3] * share);
        vf32 factor = (biased - 0x1p23F) * (1.0F / 255);
        red *= factor;
        green *= factor;
        blue *= factor;
        alphas = (vu32)biased << 24;
    }
    return alphas | low_byte_rounded(red) << 16 | low_byte_rounded(green) << 8 |
           (low_byte_rounded(blue) & 255);
}

static const struct ramp *find_ramp(const struct gradient_shader *gradient, float offset)
{
    const struct ramp *ramp = gradient->ramps;
    for (size_t count = gradient->count; count > 1; count -= count / 2)
        ramp += offset >= ramp[count / 2].start ? count / 2 : 0;
    return ramp;
}

/* `*recent` is the ramp to try first. Mostly it serves every lane. */
SIMD_INLINE vu32 colors_among_ramps(const struct gradient_shader *gradient, const struct ramp **recent,
                                    vf32 offsets, bool opaque)
{
    offsets = vf32_clamp(offsets, OFFSET_LOWEST, OFFSET_HIGHEST);
    const struct ramp *ramp = *recent;
    vu32 colors = ramp_colors(ramp, offsets, opaque);
    vi32 missing = (offsets < ramp->start) | (offsets >= ramp->end);
    for (unsigned lanes; (lanes = vi32_signs(missing));) {
        ramp = find_ramp(gradient, offsets[31 - __builtin_clz(lanes)]);
        colors = (vu32)vi32_select(missing, (vi32)ramp_colors(ramp, offsets, opaque), (vi32)colors);
        missing &= (offsets < ramp->start) | (offsets >= ramp->end);
        *recent = ramp;
    }
    return colors;
}

SIMD_INLINE void shade_rows(const struct gradient_shader *gradient, struct box pixels, uint32_t *tile,
                            enum gradient_kind kind, bool single, bool opaque)
{
    const struct matrix m = gradient->inverse;
    const struct ramp only = gradient->ramps[0], *recent = gradient->ramps;
    int left = pixels.x0 & -TILE_SIZE, first = pixels.x0 - left, end = pixels.x1 - left;
    struct point top = matrix_apply(&m, (struct point){left + 0.5, 0.5});
    float du = (float)m.a, dv = (float)m.b;
    vf32 first_columns = vf32_from_int(vi32_lane_numbers() + (first & -SIMD_LANES));

    for (int y = pixels.y0; y < pixels.y1; y++) {
        uint32_t *row = tile + (ptrdiff_t)(y & (TILE_SIZE - 1)) * TILE_SIZE;
        float u = (float)(top.x + m.c * y), v = (float)(top.y + m.d * y);
        vf32 columns = first_columns;
        for (int x = first & -SIMD_LANES; x < end; x += SIMD_LANES) {
            vf32 offsets = offsets_at(kind, u + du * columns, v + dv * columns);
            vu32_store(row + x, single ? ramp_colors(&only, offsets, opaque)
                                       : colors_among_ramps(gradient, &recent, offsets, opaque));
            columns += SIMD_LANES;
        }
    }
}

SIMD_INLINE void shade(const struct shader *shader, struct box pixels, uint32_t *tile,
                       enum gradient_kind kind)
{
    const struct gradient_shader *gradient = container_of(shader, struct gradient_shader, shader);
    if (gradient->count > 1)
        shade_rows(gradient, pixels, tile, kind, false, shader->opaque);
    else if (shader->opaque)
        shade_rows(gradient, pixels, tile, kind, true, true);
    else
        shade_rows(gradient, pixels, tile, kind, true, false);
}

static void shade_linear(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    shade(shader, pixels, tile, GRADIENT_LINEAR);
}

static void shade_radial(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    shade(shader, pixels, tile, GRADIENT_RADIAL);
}

static void shade_conic(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    shade(shader, pixels, tile, GRADIENT_CONIC);
}

const struct gradient_kernels SIMD_NAME(gradient_kernels) = {{shade_linear, shade_radial, shade_conic}};
