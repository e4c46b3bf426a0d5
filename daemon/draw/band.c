#include "draw/band.h"

#include "draw/painter.h"

#define OPS_AHEAD 4

struct column {
    struct target target;
    /* Where grouped operations gather. Between groups it is flat and transparent. */
    struct target group;
    struct cell group_cell;
};

struct band {
    struct mask mask, clip_mask;
    struct painter painter;
    struct scanner scan;
    const struct batch *batch;
    struct sheet *sheet;
    struct box tiles; /* of the batch */
    struct column columns[];
};

struct band *band_create(const struct batch *batch, struct sheet *sheet, enum isa isa)
{
    struct box tiles = tile_span(batch->bounds);
    size_t size = sizeof(struct band) + (size_t)box_width(tiles) * sizeof(struct column);
    struct band *band = budget_zalloc(sheet->budget, 1, size);
    if (!band)
        return NULL;
    if (batch->widest_path && scan_init(&band->scan, sheet->budget, batch->widest_path) < 0) {
        budget_free(band);
        return NULL;
    }
    band->batch = batch;
    band->sheet = sheet;
    painter_init(&band->painter, sheet, isa);
    band->tiles = tiles;
    for (int i = 0; i < box_width(tiles); i++)
        target_init(&band->columns[i].group, &band->columns[i].group_cell);
    return band;
}

void band_destroy(struct band *band)
{
    if (!band)
        return;
    for (int i = 0; i < box_width(band->tiles); i++)
        cell_fill(&band->columns[i].group_cell, 0);
    scan_finish(&band->scan);
    budget_free(band);
}

static struct column *column_at(struct band *band, int column)
{
    return &band->columns[column - band->tiles.x0];
}

static struct target *target_of(struct band *band, const struct op *op, int column)
{
    return op->grouped ? &column_at(band, column)->group : &column_at(band, column)->target;
}

/* The part of a box of pixels that lies in a tile, relative to the tile. */
static struct box pixels_in(const struct band *band, struct box pixels, int column)
{
    return box_intersect(box_move(pixels, -column * TILE_SIZE, -band->painter.row * TILE_SIZE),
                         tile_box(0, 0));
}

static struct box fixed_from_tile(const struct band *band, struct box fixed, int column)
{
    return box_move(fixed, -column * TILE_SIZE * FIXED_ONE, -band->painter.row * TILE_SIZE * FIXED_ONE);
}

static struct box sheet_part(const struct band *band, int column)
{
    return pixels_in(band, (struct box){0, 0, band->sheet->width, band->sheet->height}, column);
}

static struct dab dab_of(struct band *band, const struct op *op, int column)
{
    return (struct dab){target_of(band, op, column), column, op->paint, op->blend};
}

/* Clips the band's mask and paints through it. */
static int draw_mask(struct band *band, const struct op *op, int column)
{
    if (op->clipped) {
        mask_from_box(&band->clip_mask, fixed_from_tile(band, op->clip, column));
        mask_intersect(&band->mask, &band->clip_mask);
    }
    if (op->clip_stencil) {
        op->clip_stencil->cover(op->clip_stencil, column, band->painter.row, &band->clip_mask);
        mask_intersect(&band->mask, &band->clip_mask);
    }
    struct dab dab = dab_of(band, op, column);
    return painter_mask(&band->painter, &dab, &band->mask);
}

/* The coverage sources. `part` is the operation's bounds within the tile. */

static int draw_box(struct band *band, const struct op *op, int column, struct box part)
{
    if (((op->box.x0 | op->box.y0 | op->box.x1 | op->box.y1) & (FIXED_ONE - 1)) == 0 && !op->clip_stencil) {
        struct dab dab = dab_of(band, op, column);
        return painter_box(&band->painter, &dab, part);
    }
    mask_from_box(&band->mask, fixed_from_tile(band, op->box, column));
    return draw_mask(band, op, column);
}

static int draw_round_box(struct band *band, const struct op *op, int column, struct box part)
{
    struct round_box shape = op->round_box;
    shape.core = fixed_from_tile(band, shape.core, column);
    band->painter.kernels->round_box(&band->mask, &shape, part.y0, part.y1);
    return draw_mask(band, op, column);
}

static int draw_stencil(struct band *band, const struct op *op, int column)
{
    op->stencil->cover(op->stencil, column, band->painter.row, &band->mask);
    return draw_mask(band, op, column);
}

static int draw_group(struct band *band, const struct op *op, int column, struct box part)
{
    struct target *group = &column_at(band, column)->group;
    struct paint paint = {group->state == TARGET_DRAWN ? UINT32_MAX : group->color};
    struct dab dab = {&column_at(band, column)->target, column, paint_fade(paint, op->group_opacity),
                      op->blend};
    int error = 0;
    if (group->state == TARGET_DRAWN)
        error = painter_tile(&band->painter, &dab, part, group->pixels);
    else if (group->color)
        error = painter_box(&band->painter, &dab, part);
    group->state = TARGET_FLAT;
    group->color = 0;
    return error;
}

static int draw_edges(struct band *band, const struct op *op)
{
    struct scanner *scan = &band->scan;
    struct box tiles = tile_span(op->bounds), rows = tile_box(0, band->painter.row);
    struct box area = {op->edges.x0, max_int(op->bounds.y0, rows.y0), op->edges.x1,
                       min_int(op->bounds.y1, rows.y1)};
    scan->even_odd = op->edges.even_odd;
    scan->aliased = op->edges.aliased;
    int error =
        scan_edges(scan, band->batch->edges + op->edges.first, op->edges.count, area, &band->painter.meter);

    for (int x = scan->x0 & -TILE_SIZE; x < scan->x1 && !error; x += TILE_SIZE) {
        int column = (area.x0 >> TILE_SHIFT) + (x >> TILE_SHIFT);
        band->painter.kernels->sweep(&band->mask, scan, x);
        if (column >= tiles.x0 && column < tiles.x1)
            error = draw_mask(band, op, column);
        if (!error)
            error = meter_add(&band->painter.meter, box_height(area) * TILE_SIZE);
    }
    return error;
}

static int draw_op(struct band *band, const struct op *op)
{
    if (op->source == SOURCE_EDGES)
        return draw_edges(band, op);

    int error = 0;
    for (int column = op->bounds.x0 >> TILE_SHIFT; column * TILE_SIZE < op->bounds.x1 && !error; column++) {
        struct box part = pixels_in(band, op->bounds, column);
        if (op->source == SOURCE_BOX)
            error = draw_box(band, op, column, part);
        else if (op->source == SOURCE_ROUND_BOX)
            error = draw_round_box(band, op, column, part);
        else if (op->source == SOURCE_STENCIL)
            error = draw_stencil(band, op, column);
        else
            error = draw_group(band, op, column, part);
        if (!error)
            error = meter_add(&band->painter.meter, 100 + box_width(part) * box_height(part));
    }
    return error;
}

/* A row's operations are scattered over the batch, where the processor can't guess the next. */
static void prefetch_op(const struct op *op)
{
    __builtin_prefetch(op);
    __builtin_prefetch((const char *)op + sizeof *op / 2);
    __builtin_prefetch((const char *)(op + 1) - 1);
}

int band_render(struct band *band, int row, const uint32_t *listed, size_t count, struct work *work)
{
    band->painter.row = row;
    band->painter.meter.work = work;
    for (int column = band->tiles.x0; column < band->tiles.x1; column++)
        target_init(&column_at(band, column)->target, sheet_cell(band->sheet, column, row));

    int error = 0;
    const struct op *ops = band->batch->ops;
    for (size_t i = 0; i < count && !error; i++) {
        if (i + OPS_AHEAD < count)
            prefetch_op(&ops[listed[i + OPS_AHEAD]]);
        error = draw_op(band, &ops[listed[i]]);
    }

    for (int column = band->tiles.x0; column < band->tiles.x1 && !error; column++) {
        struct target *target = &column_at(band, column)->target;
        struct box part = sheet_part(band, column);
        target_finish(target, part.x1, part.y1);
        error = meter_add(&band->painter.meter, target->pixels ? 2000 : 10);
    }
    return error;
}
