#include "pixel/sheet.h"

#include <errno.h>
#include <string.h>

#include "base/sweeper.h"

enum { FIRST_COMPARED_ROW = 4, PAIRS_WORTH_A_THREAD = 64, CELLS_AHEAD = 16 };

static void tile_unref(struct tile *tile)
{
    if (tile && atomic_fetch_sub_explicit(&tile->refs, 1, memory_order_acq_rel) == 1)
        budget_free(tile);
}

static struct cell cell_share(struct cell cell)
{
    if (cell.tile)
        atomic_fetch_add_explicit(&cell.tile->refs, 1, memory_order_relaxed);
    return cell;
}

static bool cell_owns_tile(const struct cell *cell)
{
    return cell->tile && atomic_load_explicit(&cell->tile->refs, memory_order_acquire) == 1;
}

void cell_fill(struct cell *cell, uint32_t color)
{
    tile_unref(cell->tile);
    *cell = (struct cell){NULL, color, color ? CELL_SOLID : CELL_EMPTY};
}

static uint32_t *cell_own(struct cell *cell, struct budget *budget, bool keep_picture)
{
    struct tile *tile = cell->tile;
    if (!cell_owns_tile(cell)) {
        tile = budget_alloc(budget, sizeof *tile);
        if (!tile)
            return NULL;
        atomic_init(&tile->refs, 1);
        if (keep_picture && cell->tile) {
            memcpy(tile->pixels, cell->tile->pixels, sizeof tile->pixels);
        } else if (keep_picture) {
            uint32_t color = cell->color;
            for (int i = 0; i < TILE_PIXELS; i++)
                tile->pixels[i] = color;
        }
        tile_unref(cell->tile);
    }
    tile->stamp = (struct stamp){0};
    *cell = (struct cell){tile, 0, CELL_MIXED};
    return tile->pixels;
}

uint32_t *cell_edit(struct cell *cell, struct budget *budget)
{
    return cell_own(cell, budget, true);
}

uint32_t *cell_replace(struct cell *cell, struct budget *budget)
{
    return cell_own(cell, budget, false);
}

/* The part of a cell that lies within a sheet, in the cell's own coordinates. */
static struct box within(const struct sheet *sheet, int column, int row)
{
    return (struct box){0, 0, min_int(TILE_SIZE, sheet->width - column * TILE_SIZE),
                        min_int(TILE_SIZE, sheet->height - row * TILE_SIZE)};
}

/* A sheet that grows must not reveal what lay beyond the old edge. */
static int inherit_cell(struct sheet *sheet, const struct sheet *base, int column, int row)
{
    struct cell *cell = sheet_cell(sheet, column, row);
    *cell = cell_share(sheet_peek(base, column, row));
    struct box old = within(base, column, row), new = within(sheet, column, row);
    if (cell->kind == CELL_EMPTY || (new.x1 <= old.x1 &&new.y1 <= old.y1))
        return 0;

    uint32_t *pixels = cell_edit(cell, sheet->budget);
    if (!pixels)
        return -ENOMEM;
    for (int y = 0; y < TILE_SIZE; y++, pixels += TILE_SIZE) {
        int kept = y < old.y1 ? old.x1 : 0;
        memset(pixels + kept, 0, (size_t)(TILE_SIZE - kept) * sizeof *pixels);
    }
    return 0;
}

struct sheet *sheet_create(struct budget *budget, int width, int height, const struct sheet *base,
                           struct box area)
{
    struct box bounds = {0, 0, width, height};
    struct box inherited = base ? box_intersect(base->extent, tile_span(bounds)) : (struct box){0};
    struct box extent = box_union(inherited, tile_span(box_intersect(area, bounds)));
    size_t cell_count = (size_t)box_width(extent) * (size_t)box_height(extent);

    struct sheet *sheet = budget_zalloc(budget, 1, sizeof *sheet + cell_count * sizeof(struct cell));
    if (!sheet)
        return NULL;
    atomic_init(&sheet->refs, 1);
    sheet->budget = budget;
    sheet->width = width;
    sheet->height = height;
    sheet->extent = extent;

    for (int row = inherited.y0; base && row < inherited.y1; row++) {
        for (int column = inherited.x0; column < inherited.x1; column++) {
            if (inherit_cell(sheet, base, column, row) < 0) {
                sheet_unref(sheet);
                return NULL;
            }
        }
    }
    return sheet;
}

struct sheet *sheet_ref(struct sheet *sheet)
{
    if (sheet)
        atomic_fetch_add_explicit(&sheet->refs, 1, memory_order_relaxed);
    return sheet;
}

static void sheet_destroy(void *thing, const void *unused)
{
    struct sheet *sheet = thing;
    int cell_count = box_width(sheet->extent) * box_height(sheet->extent);
    for (int i = 0; i < cell_count; i++) {
        /* The count and the budget's record, on either side of the pixels, have long left the cache. */
        const struct tile *ahead = i + CELLS_AHEAD < cell_count ? sheet->cells[i + CELLS_AHEAD].tile : NULL;
        if (ahead) {
            __builtin_prefetch(&ahead->refs, 1);
            __builtin_prefetch((const char *)ahead - 64, 1);
        }
        tile_unref(sheet->cells[i].tile);
    }
    budget_free(sheet);
}

void sheet_unref(struct sheet *sheet)
{
    if (!sheet || atomic_fetch_sub_explicit(&sheet->refs, 1, memory_order_acq_rel) != 1)
        return;
    size_t cell_count = (size_t)box_width(sheet->extent) * (size_t)box_height(sheet->extent);
    if (!sweeper_takes(sheet->budget, cell_count, sheet_destroy, sheet, NULL))
        sheet_destroy(sheet, NULL);
}

uint32_t sheet_pixel(const struct sheet *sheet, int x, int y)
{
    struct cell cell = sheet_peek(sheet, x >> TILE_SHIFT, y >> TILE_SHIFT);
    return cell.tile ? cell.tile->pixels[(y & (TILE_SIZE - 1)) * TILE_SIZE + (x & (TILE_SIZE - 1))]
                     : cell.color;
}

static bool tiles_equal(const struct tile *a, const struct tile *b, struct box part)
{
    /* Every eighth row first, which finds most differences after reading little. */
    for (int first = 0; first < 8; first++) {
        for (int y = (first + FIRST_COMPARED_ROW) % 8; y < part.y1; y += 8) {
            size_t start = (size_t)y * TILE_SIZE;
            if (memcmp(a->pixels + start, b->pixels + start, (size_t)part.x1 * sizeof(uint32_t)) != 0)
                return false;
        }
    }
    return true;
}

struct sharing {
    struct sheet *sheet;
    const struct sheet *previous;
    struct box both;
};

static bool two_tiles(struct cell a, struct cell b)
{
    return a.tile && b.tile && a.tile != b.tile;
}

static int share_row(void *data, int index, int slot, struct work *work)
{
    const struct sharing *sharing = data;
    struct box both = sharing->both;
    int row = both.y0 + index;
    /* Most comparisons end in the line that they start with, so all of those are fetched at once. */
    for (int column = both.x0; column < both.x1; column++) {
        struct cell cell = sheet_peek(sharing->sheet, column, row);
        struct cell old = sheet_peek(sharing->previous, column, row);
        if (two_tiles(cell, old)) {
            __builtin_prefetch(&cell.tile->pixels[FIRST_COMPARED_ROW * TILE_SIZE]);
            __builtin_prefetch(&old.tile->pixels[FIRST_COMPARED_ROW * TILE_SIZE]);
        }
    }
    for (int column = both.x0; column < both.x1; column++) {
        struct cell *cell = sheet_cell(sharing->sheet, column, row);
        struct cell old = sheet_peek(sharing->previous, column, row);
        if (two_tiles(*cell, old) && tiles_equal(cell->tile, old.tile, within(sharing->sheet, column, row))) {
            tile_unref(cell->tile);
            *cell = cell_share(old);
        }
    }
    return 0;
}

int sheet_share_equal(struct sheet *sheet, const struct sheet *previous, struct work *work)
{
    if (!sheet || !previous || sheet->width != previous->width || sheet->height != previous->height)
        return 0;
    struct sharing sharing = {sheet, previous, box_intersect(sheet->extent, previous->extent)};
    struct box both = sharing.both;
    int pairs = 0;
    for (int row = both.y0; row < both.y1 && pairs < PAIRS_WORTH_A_THREAD; row++)
        for (int column = both.x0; column < both.x1; column++)
            pairs += two_tiles(sheet_peek(sheet, column, row), sheet_peek(previous, column, row));
    if (pairs >= PAIRS_WORTH_A_THREAD)
        return work_parallel(work, box_height(both), share_row, &sharing);
    for (int index = 0; pairs && index < box_height(both); index++)
        share_row(&sharing, index, 0, work);
    return work_yield(work);
}
