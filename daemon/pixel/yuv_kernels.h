/*
 * A tile is made from three blocks of 64x64 levels, one for each plane. A level is a sample times 128. Each
 * row of a block is mixed from rows of the plane into a line, which is then resampled across.
 */
#pragma once

#include "pixel/yuv.h"

enum {
    YUV_LEVEL_SHIFT = 7,
    YUV_ROW_ONE = 1 << 8,     /* what the weights of rows add up to */
    YUV_COLUMN_ONE = 1 << 14, /* and those of columns */
    YUV_FACTOR_ONE = 1 << 13,
    YUV_LINES = 16, /* that are worked on at once */
    YUV_LINE_SLACK = 32,
};

enum yuv_pattern {
    YUV_ANY,
    YUV_SAME,    /* each output is the next sample */
    YUV_DOUBLED, /* two taps, and each output is like the last but one, a sample further on */
};

/*
 * The filter for the 64 rows or columns of a tile. Output i is the sum over t of sample start[i] + t times
 * weights[t / 2][i][t % 2]. Starts never fall, and taps beyond the plane's end have a weight of 0.
 */
struct yuv_taps {
    int pairs;
    int first, end; /* the outputs that are shown; the others repeat the nearest of them */
    enum yuv_pattern pattern;
    int32_t start[TILE_SIZE];
    int16_t (*weights)[TILE_SIZE][2];
};

/* In units of YUV_FACTOR_ONE, but for the level of black. */
struct yuv_factors {
    int16_t black, luma, red_cr, green_cb, green_cr, blue_cb;
};

struct yuv_kernels {
    /*
     * `scratch` has room for YUV_LINES + 1 rows of the plane, each with the slack. The one more is for taps
     * that weigh nothing.
     */
    void (*resample)(int16_t block[TILE_PIXELS], const struct yuv_plane *plane, const struct yuv_taps *across,
                     const struct yuv_taps *down, int16_t *scratch);
    void (*convert)(uint32_t pixels[TILE_PIXELS], const int16_t *y, const int16_t *cb, const int16_t *cr,
                    const struct yuv_factors *factors);
};

ISA_DECLARE(struct yuv_kernels, yuv_kernels);
