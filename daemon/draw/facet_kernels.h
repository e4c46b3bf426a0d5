/*
 * Coverage of a facet: a shape of a few edges, such as a line, a triangle or a turned rectangle. It is the
 * same sum of signed areas that a scan gives, but worked out for each pixel, with no memory between tiles.
 * Every instruction set gives the same bits.
 */
#pragma once

#include "draw/mask.h"
#include "draw/outline.h"
#include "pixel/isa.h"

/* No more than 7, so that the winding fits two bits. */
#define FACET_EDGES 6

struct facet {
    const struct edge *edges; /* on the sheet */
    int count;
    bool even_odd;
};

struct facet_kernels {
    /* For the rows from y0 up to y1 of one tile. Whole words of rows are set. */
    void (*cover)(struct mask *mask, struct facet facet, int column, int row, int y0, int y1);
};

ISA_DECLARE(struct facet_kernels, facet_kernels);

/* A box, relative to a row of tiles, around the pixels that the facet touches there. */
static inline struct box facet_reach(struct facet facet, int row)
{
    int top = row * TILE_SIZE * FIXED_ONE, bottom = top + TILE_SIZE * FIXED_ONE;
    int left = INT32_MAX, right = 0;
    for (const struct edge *edge = facet.edges; edge < facet.edges + facet.count; edge++) {
        int from = clamp_int(edge->y0, top, bottom), to = clamp_int(edge->y1, top, bottom);
        if (from == to)
            continue;
        double slope = (double)(edge->x1 - edge->x0) / (edge->y1 - edge->y0);
        int first = edge->x0 + (int)(slope * (from - edge->y0)),
            last = edge->x0 + (int)(slope * (to - edge->y0));
        left = min_int(left, min_int(first, last));
        right = max_int(right, max_int(first, last));
    }
    return (struct box){left >> FIXED_SHIFT, 0, (right >> FIXED_SHIFT) + 1, TILE_SIZE};
}
