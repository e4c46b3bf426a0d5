/*
 * A sheet is a picture in sparse, shared 64x64 tiles. Pixels are premultiplied 0xAARRGGBB.
 *
 * Whoever creates a sheet may change its cells, from several threads if each has cells of its own. Once it is
 * handed on it never changes, and any thread may read, ref and unref it. In the last column and row of cells,
 * pixels beyond the sheet's edge mean nothing, and a cell's kind speaks only of those within.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/box.h"
#include "base/budget.h"
#include "base/pool.h"
#include "base/stamp.h"

#define TILE_SHIFT 6
#define TILE_SIZE (1 << TILE_SHIFT)
#define TILE_PIXELS (TILE_SIZE * TILE_SIZE)

struct tile {
    uint32_t pixels[TILE_PIXELS]; /* row by row, aligned to 64 bytes */
    atomic_int refs;
    struct stamp stamp;
};

enum cell_kind {
    CELL_EMPTY,  /* no tile, and color is 0 */
    CELL_SOLID,  /* no tile; every pixel is color, which may be translucent */
    CELL_OPAQUE, /* a tile whose every alpha is 255 */
    CELL_MIXED,  /* a tile with any pixels */
};

struct cell {
    struct tile *tile;
    uint32_t color;
    enum cell_kind kind;
};

struct sheet {
    atomic_int refs;
    struct stamp stamp;
    _Atomic uint64_t bounds; /* what sheet_bounds has found, or 0 */
    struct budget *budget;
    bool fleeting; /* a frame of video, which is not worth saving */
    int width, height;
    struct box extent; /* the columns and rows that have cells; all others are empty */
    struct cell cells[];
};

/* The columns and rows that a box of pixels touches. */
static inline struct box tile_span(struct box pixels)
{
    if (box_empty(pixels))
        return (struct box){0};
    return (struct box){pixels.x0 >> TILE_SHIFT, pixels.y0 >> TILE_SHIFT, ((pixels.x1 - 1) >> TILE_SHIFT) + 1,
                        ((pixels.y1 - 1) >> TILE_SHIFT) + 1};
}

static inline struct box tile_box(int column, int row)
{
    return (struct box){column * TILE_SIZE, row * TILE_SIZE, (column + 1) * TILE_SIZE, (row + 1) * TILE_SIZE};
}

/*
 * A new sheet that shares the tiles of `base` (which may be NULL), cropped or extended with transparency to
 * the new size. It has cells for at least the pixels of `area`. NULL if memory is refused.
 */
struct sheet *sheet_create(struct budget *budget, int width, int height, const struct sheet *base,
                           struct box area);
/* Both accept NULL, which stands for an empty picture. */
struct sheet *sheet_ref(struct sheet *sheet);
void sheet_unref(struct sheet *sheet);

/* The cell must lie in the extent. */
static inline struct cell *sheet_cell(struct sheet *sheet, int column, int row)
{
    return &sheet->cells[(row - sheet->extent.y0) * box_width(sheet->extent) + column - sheet->extent.x0];
}

/* Any cell of any sheet, by value and without a reference. */
static inline struct cell sheet_peek(const struct sheet *sheet, int column, int row)
{
    if (!sheet || !box_has(sheet->extent, column, row))
        return (struct cell){0};
    return sheet->cells[(row - sheet->extent.y0) * box_width(sheet->extent) + column - sheet->extent.x0];
}

static inline bool cell_opaque(struct cell cell)
{
    return cell.kind == CELL_OPAQUE || (cell.kind == CELL_SOLID && cell.color >> 24 == 255);
}

uint32_t sheet_pixel(const struct sheet *sheet, int x, int y);

/* Makes a cell solid, or empty if the colour is 0. */
void cell_fill(struct cell *cell, uint32_t color);

/*
 * Gives the cell a tile of its own and returns the pixels to change, or NULL if memory is refused.
 * cell_edit keeps the picture, and cell_replace leaves it undefined. The kind becomes CELL_MIXED; a caller
 * who knows the result to be opaque sets CELL_OPAQUE, which lets the compositor skip what lies beneath.
 */
uint32_t *cell_edit(struct cell *cell, struct budget *budget);
uint32_t *cell_replace(struct cell *cell, struct budget *budget);

/* Where a tile of `sheet` equals that of `previous`, shares the older one, so that it is no damage. */
int sheet_share_equal(struct sheet *sheet, const struct sheet *previous, struct work *work);
