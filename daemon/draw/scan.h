/*
 * Exact area coverage for one band of a path. Each edge adds, to the pixels it crosses, how much the signed
 * covered area changes from the pixel on the left. A running sum along the row then gives the area itself.
 * All of it is whole numbers, so the order of edges doesn't matter and a closed path sums to exactly zero.
 */
#pragma once

#include "draw/mask.h"
#include "draw/outline.h"

/* A covered pixel has an area of 1 << AREA_SHIFT. */
#define AREA_SHIFT (2 * FIXED_SHIFT + 1)
/* An edge changes pixels up to this far right of its own. */
#define SCAN_REACH 2

/* Scratch memory of one thread. Sweeping a tile zeroes what it reads, so between paths all is zero. */
struct scanner {
    uint32_t *deltas;         /* TILE_SIZE rows of `stride` */
    uint8_t *marks;           /* 1 for each run of deltas that was written */
    uint32_t sums[TILE_SIZE]; /* of each row, up to the next tile to sweep */

    /* The present path, relative to the band and to the left edge of its first tile. */
    int stride;
    int y0, y1;
    int x0, x1; /* the pixels that have been written */
    bool even_odd;
    bool aliased; /* whether a pixel is covered as its centre is */
};

/* For paths up to `width` pixels wide. 0 or -ENOMEM. */
int scan_init(struct scanner *scan, struct budget *budget, int width);
void scan_finish(struct scanner *scan);

/*
 * Adds a path's edges within `area`, whose rows lie in one band and whose columns span the path. Every tile
 * from scan->x0 to scan->x1 must then be swept, from left to right. 0 or the error of work_yield.
 */
int scan_edges(struct scanner *scan, const struct edge *edges, size_t count, struct box area,
               struct meter *meter);
