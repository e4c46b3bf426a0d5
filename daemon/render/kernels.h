/*
 * The compositor's vector kernels, on premultiplied pixels. Strides are in pixels. Every instruction set
 * gives the same bits, and a block of one colour keeps it.
 */
#pragma once

#include "pixel/isa.h"
#include "pixel/sheet.h"

/* Shares and weights are so many parts of a whole. */
#define WHOLE_SHARE 256
#define MAX_TAPS 5

/* What a filter reads: a block whose rows are this long, with one row to spare. */
#define SOURCE_STRIDE 136

/* For each pixel along one side of a block, the source pixels that it is a mean of. */
struct taps {
    int most;   /* of the counts; weights are 0 from a pixel's count up to this */
    bool dense; /* `first` rises by no more than 1 at a time */
    int32_t first[TILE_SIZE], count[TILE_SIZE];
    uint32_t weights[MAX_TAPS][TILE_SIZE]; /* each in both halves of its word */
};

/* The source position of a block's first pixel, and its steps to the right and down, with 24 bits of
 * fraction. */
#define TURN_SHIFT 24
struct turn_steps {
    uint32_t u, v;
    int32_t u_right, v_right, u_down, v_down;
};

struct render_kernels {
    /* Both read blocks with rows TILE_SIZE apart, and keep within them. `to` may be the first. */
    void (*mix)(uint32_t *to, int stride, const uint32_t *a, const uint32_t *b, int width, int height,
                uint32_t share_of_b);
    /* Mixes an opaque colour in, keeping each pixel's alpha. */
    void (*tint)(uint32_t *to, int stride, const uint32_t *from, uint32_t color, int width, int height,
                 uint32_t share);

    /* The filters. Their width and height are the result's, whose rows must have room for a multiple of 8. */
    void (*halve)(uint32_t *to, int stride, const uint32_t from[TILE_PIXELS], int width, int height);
    void (*across)(uint32_t *to, int stride, const uint32_t *from, const struct taps *taps, int width,
                   int height);
    void (*down)(uint32_t *to, int stride, const uint32_t *from, int from_stride, const struct taps *taps,
                 int width, int height);
    /* Bilinear, from a block of at most 128 pixels a side. */
    void (*turn)(uint32_t to[TILE_PIXELS], const uint32_t *from, struct turn_steps steps, int width,
                 int height);
};

ISA_DECLARE(struct render_kernels, render_kernels);
