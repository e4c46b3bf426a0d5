/* The vector kernels of 2D drawing, each on one tile. Every instruction set gives the same bits. */
#pragma once

#include "draw/mask.h"
#include "draw/scan.h"
#include "pixel/isa.h"

/* Beyond these the round box kernel is less exact than a path. */
#define ROUND_MIN_RADIUS 3.0
#define ROUND_MAX_RADIUS 4096.0

/*
 * All that is between `inner` and `outer` from a rectangle: a circle, a rounded rectangle, or their strokes.
 */
struct round_box {
    struct box core;    /* fixed point; may have no width or height */
    float outer, inner; /* `inner` is 0 for no hole */
};

struct draw_kernels {
    /* Coverage sources. `x` is the tile's place in the scan, and the round box is relative to the tile. */
    void (*sweep)(struct mask *mask, struct scanner *scan, int x);
    void (*round_box)(struct mask *mask, const struct round_box *shape, int y0, int y1);
    /* Takes the rows from y0 up to y1 of a tile's levels, which lie `stride` apart. */
    void (*from_levels)(struct mask *mask, const uint8_t *levels, int stride, int y0, int y1);

    /* The commonest blend: pixel_over(pixel_scale(color, level), pixel). blend.h has the others. */
    void (*over_color)(uint32_t *pixels, const struct mask *mask, uint32_t color);

    /*
     * A word for each row, with a bit for each pixel that has no channel further than that from the colour's.
     */
    void (*match)(uint64_t *rows, const uint32_t *pixels, int height, uint32_t color, uint8_t tolerance);
};

ISA_DECLARE(struct draw_kernels, draw_kernels);

static inline const struct draw_kernels *draw_kernels_for(enum isa isa)
{
    return ISA_SELECT(isa, draw_kernels);
}
