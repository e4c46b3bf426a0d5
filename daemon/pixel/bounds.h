/* Where a sheet has pixels. Any thread may ask, once the sheet no longer changes. */
#pragma once

#include "pixel/sheet.h"

/* The smallest box around its pixels that aren't wholly transparent. It is measured once. */
struct box sheet_bounds(struct sheet *sheet);

/* A box around its cells, which costs nothing. */
static inline struct box sheet_rough_bounds(const struct sheet *sheet)
{
    struct box cells = sheet->extent;
    return (struct box){cells.x0 * TILE_SIZE, cells.y0 * TILE_SIZE,
                        min_int(cells.x1 * TILE_SIZE, sheet->width),
                        min_int(cells.y1 * TILE_SIZE, sheet->height)};
}

/* Both go by the kinds of the cells that a box touches, so they may say no where the pixels would say yes. */
bool sheet_opaque_in(const struct sheet *sheet, struct box box);
bool sheet_empty_in(const struct sheet *sheet, struct box box);
