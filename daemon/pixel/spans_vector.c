/*
 * The span kernels in vectors. A row whose width is no multiple of the vector's ends with a vector that
 * overlaps its predecessor. That one is computed before anything is stored, so no pixel is blended twice.
 */
#include <stddef.h>

#include "pixel/simd_pixel.h"
#include "pixel/spans.h"

static void fill(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    if (width < SIMD_LANES) {
        span_kernels_for(ISA_NONE)->fill(to, stride, width, height, color);
        return;
    }
    vu32 colors = vu32_splat(color);
    int last = width - SIMD_LANES;
    for (ptrdiff_t y = 0; y < height; y++) {
        uint32_t *row = to + y * stride;
#pragma GCC unroll 4
        for (int x = 0; x < last; x += SIMD_LANES)
            vu32_store(row + x, colors);
        vu32_store(row + last, colors);
    }
}

static void over_color(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    if (width < SIMD_LANES) {
        span_kernels_for(ISA_NONE)->over_color(to, stride, width, height, color);
        return;
    }
    vu32 colors = vu32_splat(color);
    int last = width - SIMD_LANES;
    for (ptrdiff_t y = 0; y < height; y++) {
        uint32_t *row = to + y * stride;
        vu32 end = pixels_over(colors, vu32_load(row + last));
        for (int x = 0; x < last; x += SIMD_LANES)
            vu32_store(row + x, pixels_over(colors, vu32_load(row + x)));
        vu32_store(row + last, end);
    }
}

static void copy(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height)
{
    if (width < SIMD_LANES) {
        span_kernels_for(ISA_NONE)->copy(to, stride, from, from_stride, width, height);
        return;
    }
    int last = width - SIMD_LANES;
    for (ptrdiff_t y = 0; y < height; y++) {
        uint32_t *row = to + y * stride;
        const uint32_t *source = from + y * from_stride;
#pragma GCC unroll 4
        for (int x = 0; x < last; x += SIMD_LANES)
            vu32_store(row + x, vu32_load(source + x));
        vu32_store(row + last, vu32_load(source + last));
    }
}

static void over_row(uint32_t *to, const uint32_t *from, int width)
{
    int last = width - SIMD_LANES;
    vu32 end = pixels_over(vu32_load(from + last), vu32_load(to + last));
    for (int x = 0; x < last; x += SIMD_LANES) {
        vu32 above = vu32_load(from + x);
        if (pixels_all_opaque(above))
            vu32_store(to + x, above);
        else if (!pixels_all_zero(above))
            vu32_store(to + x, pixels_over(above, vu32_load(to + x)));
    }
    vu32_store(to + last, end);
}

static void over_row_faded(uint32_t *to, const uint32_t *from, int width, vu16 opacity)
{
    int last = width - SIMD_LANES;
    vu32 end = pixels_over(pixels_scale(vu32_load(from + last), opacity), vu32_load(to + last));
    for (int x = 0; x < last; x += SIMD_LANES)
        vu32_store(to + x, pixels_over(pixels_scale(vu32_load(from + x), opacity), vu32_load(to + x)));
    vu32_store(to + last, end);
}

static void over(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height,
                 uint32_t opacity)
{
    if (width < SIMD_LANES) {
        span_kernels_for(ISA_NONE)->over(to, stride, from, from_stride, width, height, opacity);
        return;
    }
    vu16 factors = factors_from(vu32_splat(opacity));
    for (ptrdiff_t y = 0; y < height; y++) {
        if (opacity == 255)
            over_row(to + y * stride, from + y * from_stride, width);
        else
            over_row_faded(to + y * stride, from + y * from_stride, width, factors);
    }
}

const struct span_kernels SIMD_NAME(span_kernels) = {fill, over_color, copy, over};
