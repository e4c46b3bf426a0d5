#include "pixel/bounds.h"

#include <string.h>

/* The bounds are kept in one word, as four numbers of 15 bits under a bit that says they are known. */
#define SIDE_BITS 15
#define SIDE_MASK ((1 << SIDE_BITS) - 1)
#define KNOWN (UINT64_C(1) << 63)

static bool any_drawn(const uint32_t *pixels, int count)
{
    static const uint32_t nothing[TILE_SIZE];
    return memcmp(pixels, nothing, (size_t)count * sizeof *pixels) != 0;
}

/*
 * `part` is the box of the sheet that the tile holds. A row is searched only beyond the columns found so far.
 */
static struct box tile_bounds(const struct tile *tile, struct box part)
{
    int width = box_width(part);
    struct box found = {width, 0, 0, box_height(part)};
    while (found.y0 < found.y1 && !any_drawn(&tile->pixels[found.y0 * TILE_SIZE], width))
        found.y0++;
    while (found.y0 < found.y1 && !any_drawn(&tile->pixels[(found.y1 - 1) * TILE_SIZE], width))
        found.y1--;
    for (int y = found.y0; y < found.y1; y++) {
        const uint32_t *row = &tile->pixels[y * TILE_SIZE];
        if (any_drawn(row, found.x0))
            for (found.x0 = 0; !row[found.x0];)
                found.x0++;
        if (any_drawn(row + found.x1, width - found.x1))
            for (found.x1 = width; !row[found.x1 - 1];)
                found.x1--;
    }
    return box_empty(found) ? (struct box){0} : box_move(found, part.x0, part.y0);
}

static struct box add_cell(const struct sheet *sheet, int column, int row, struct box bounds)
{
    struct cell cell = sheet_peek(sheet, column, row);
    struct box part = box_intersect(tile_box(column, row), sheet_rough_bounds(sheet));
    if (cell.kind == CELL_EMPTY || box_holds(bounds, part))
        return bounds;
    return box_union(bounds, cell.kind == CELL_MIXED ? tile_bounds(cell.tile, part) : part);
}

/* From the outside in, so that the tiles in the middle need not be read. */
static struct box measure(const struct sheet *sheet)
{
    struct box bounds = {0};
    for (struct box ring = sheet->extent; !box_empty(ring); ring = box_grow(ring, -1)) {
        for (int column = ring.x0; column < ring.x1; column++)
            bounds = add_cell(sheet, column, ring.y1 - 1, add_cell(sheet, column, ring.y0, bounds));
        for (int row = ring.y0 + 1; row < ring.y1 - 1; row++)
            bounds = add_cell(sheet, ring.x1 - 1, row, add_cell(sheet, ring.x0, row, bounds));
    }
    return box_empty(bounds) ? (struct box){0} : bounds;
}

struct box sheet_bounds(struct sheet *sheet)
{
    if (sheet->width > SIDE_MASK || sheet->height > SIDE_MASK)
        return sheet_rough_bounds(sheet);
    uint64_t word = atomic_load_explicit(&sheet->bounds, memory_order_relaxed);
    if (word)
        return (struct box){(int)(word & SIDE_MASK), (int)(word >> SIDE_BITS & SIDE_MASK),
                            (int)(word >> 2 * SIDE_BITS & SIDE_MASK),
                            (int)(word >> 3 * SIDE_BITS & SIDE_MASK)};
    struct box bounds = measure(sheet);
    word = KNOWN | (uint64_t)bounds.x0 | (uint64_t)bounds.y0 << SIDE_BITS |
           (uint64_t)bounds.x1 << 2 * SIDE_BITS | (uint64_t)bounds.y1 << 3 * SIDE_BITS;
    atomic_store_explicit(&sheet->bounds, word, memory_order_relaxed);
    return bounds;
}

bool sheet_opaque_in(const struct sheet *sheet, struct box box)
{
    if (!box_holds(sheet_rough_bounds(sheet), box))
        return false;
    struct box cells = tile_span(box);
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1; column++)
            if (!cell_opaque(sheet_peek(sheet, column, row)))
                return false;
    return true;
}

bool sheet_empty_in(const struct sheet *sheet, struct box box)
{
    struct box cells = box_intersect(tile_span(box), sheet->extent);
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1; column++)
            if (sheet_peek(sheet, column, row).kind != CELL_EMPTY)
                return false;
    return true;
}
