/*
 * Exact area coverage for one band of a path. Each edge adds, to the pixels it crosses, how much the signed
 * covered area changes from the pixel on the left. A running sum along the row then gives the area itself.
 * The sums are whole numbers, so the order of edges doesn't matter and a closed path sums to exactly zero.
 */
#pragma once

#include "draw/mask.h"
#include "draw/outline.h"
#include "pixel/isa.h"

/* A covered pixel has an area of 1 << AREA_SHIFT. */
#define AREA_SHIFT (2 * FIXED_SHIFT + 1)
/* An edge changes this many pixels from each that it crosses, and may add zero to three more. */
#define SCAN_REACH 2

#define BUNDLE_EDGES 16

/* The heights that BUNDLE_EDGES edges in a row span, by which a band passes over most of a long path. */
struct bundle {
    int top, bottom;
};

static inline size_t scan_bundle_count(size_t edge_count)
{
    return (edge_count + BUNDLE_EDGES - 1) / BUNDLE_EDGES;
}

void scan_bundle(const struct edge *edges, size_t count, struct bundle *bundles);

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

    const struct scan_kernels *kernels;
};

/* For paths up to `width` pixels wide. 0, -ENOMEM or the error of work_yield. */
int scan_init(struct scanner *scan, struct budget *budget, int width, enum isa isa, struct work *work);
void scan_finish(struct scanner *scan);

/*
 * Adds a path's edges within `area`, whose rows lie in one band and whose columns span the path. Every tile
 * from scan->x0 to scan->x1 must then be swept, from left to right. `bundles` may be NULL. 0 or the error of
 * work_yield.
 */
int scan_edges(struct scanner *scan, const struct edge *edges, size_t count, const struct bundle *bundles,
               struct box area, struct meter *meter);
