/* The span kernels pixel by pixel, which defines their results, and the choice of a faster set. */
#include "pixel/spans.h"

#include <stddef.h>

static void fill(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    for (ptrdiff_t y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            to[y * stride + x] = color;
}

static void over_color(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    for (ptrdiff_t y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            to[y * stride + x] = pixel_over(color, to[y * stride + x]);
}

static void copy(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height)
{
    for (ptrdiff_t y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            to[y * stride + x] = from[y * from_stride + x];
}

static void over(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height,
                 uint32_t opacity)
{
    for (ptrdiff_t y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            uint32_t above = pixel_scale(from[y * from_stride + x], opacity);
            to[y * stride + x] = pixel_over(above, to[y * stride + x]);
        }
    }
}

ISA_DECLARE(struct span_kernels, span_kernels);

const struct span_kernels span_kernels_none = {fill, over_color, copy, over};

const struct span_kernels *span_kernels_for(enum isa isa)
{
    return ISA_SELECT(isa, span_kernels);
}
