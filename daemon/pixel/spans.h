/*
 * Kernels on blocks of premultiplied pixels. Strides are in pixels, and nothing needs alignment. No kernel
 * touches memory outside its block. Every instruction set gives the same bits.
 */
#pragma once

#include <stdint.h>

#include "pixel/isa.h"

struct span_kernels {
    void (*fill)(uint32_t *to, int stride, int width, int height, uint32_t color);
    /* to = color + to * (1 - alpha of color) */
    void (*over_color)(uint32_t *to, int stride, int width, int height, uint32_t color);
    void (*copy)(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height);
    /* The same blend for from * opacity / 255. */
    void (*over)(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height,
                 uint32_t opacity);
};

const struct span_kernels *span_kernels_for(enum isa isa);

/* Multiplies each channel by factor / 255, rounded to nearest, exactly as the kernels do. */
static inline uint32_t pixel_scale(uint32_t pixel, uint32_t factor)
{
    uint32_t even = (pixel & 0xff00ff) * factor + 0x800080;
    uint32_t odd = (pixel >> 8 & 0xff00ff) * factor + 0x800080;
    even = (even + (even >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
    odd = (odd + (odd >> 8 & 0xff00ff)) & 0xff00ff00;
    return even | odd;
}

/* Blends one pixel over another, exactly as the kernels do. Channels stop at 255. */
static inline uint32_t pixel_over(uint32_t above, uint32_t below)
{
    uint32_t rest = pixel_scale(below, 255 - (above >> 24));
    uint32_t even = (above & 0xff00ff) + (rest & 0xff00ff);
    uint32_t odd = (above >> 8 & 0xff00ff) + (rest >> 8 & 0xff00ff);
    even |= (even >> 8 & 0x10001) * 255;
    odd |= (odd >> 8 & 0x10001) * 255;
    return (even & 0xff00ff) | (odd & 0xff00ff) << 8;
}
