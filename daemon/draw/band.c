/*
 * Slices wait in a queue for each tile, so that many are painted while it is in the nearest cache. Only a
 * scanned path is drawn along the whole row, after the queues beneath it.
 */
#include "draw/band.h"

#include "draw/facet_kernels.h"
#include "draw/painter.h"

#define QUEUE_SLICES 64
#define LINES_FETCHED_OPENING 96
#define MOST_FETCHED_LINES 32

struct column {
    struct target target;
    /* Where grouped operations gather. Between groups it is flat and transparent. */
    struct target group;
    struct cell group_cell;
    int shown_from; /* the number of the row's first slice that isn't hidden here */
    int waiting;
    struct slice queue[QUEUE_SLICES];
};

struct band {
    struct mask mask, clip_mask;
    struct painter painter;
    struct scanner scan;
    const struct facet_kernels *facets;
    const struct batch *batch;
    struct sheet *sheet;
    struct box tiles; /* of the batch */
    struct column columns[];
};

int band_create(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work,
                struct band **made)
{
    struct box tiles = tile_span(batch->bounds);
    size_t size = sizeof(struct band) + (size_t)box_width(tiles) * sizeof(struct column);
    struct band *band = budget_alloc(sheet->budget, size);
    if (!band)
        return -ENOMEM;
    band->scan = (struct scanner){0};
    int error = batch->widest_path ? scan_init(&band->scan, sheet->budget, batch->widest_path, isa, work) : 0;
    if (error) {
        budget_free(band);
        return error;
    }
    band->facets = ISA_SELECT(isa, facet_kernels);
    band->batch = batch;
    band->sheet = sheet;
    painter_init(&band->painter, sheet, isa);
    band->tiles = tiles;
    for (int i = 0; i < box_width(tiles); i++) {
        band->columns[i].group_cell = (struct cell){0};
        target_init(&band->columns[i].group, &band->columns[i].group_cell);
    }
    *made = band;
    return 0;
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

static bool fills_its_bounds(const struct op *op)
{
    return op->source == SOURCE_BOX && fixed_box_is_whole(op->box) && !op->clip_stencil;
}

static int draw_box(struct band *band, const struct op *op, int column, struct box part)
{
    if (fills_its_bounds(op)) {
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

static struct facet facet_of(const struct band *band, const struct op *op)
{
    return (struct facet){band->batch->edges + op->edges.first, (int)op->edges.count, op->edges.even_odd};
}

static int draw_facet(struct band *band, const struct op *op, int column, struct box part)
{
    band->facets->cover(&band->mask, facet_of(band, op), column, band->painter.row, part.y0, part.y1);
    return draw_mask(band, op, column);
}

static int draw_stencil(struct band *band, const struct op *op, int column)
{
    op->stencil->cover(op->stencil, column, band->painter.row, &band->mask);
    int error = meter_add(&band->painter.meter, op->stencil->effort);
    return error ? error : draw_mask(band, op, column);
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

static int draw_edges(struct band *band, const struct op *op, int number)
{
    struct scanner *scan = &band->scan;
    struct box tiles = tile_span(op->bounds), rows = tile_box(0, band->painter.row);
    struct box area = {op->edges.x0, max_int(op->bounds.y0, rows.y0), op->edges.x1,
                       min_int(op->bounds.y1, rows.y1)};
    scan->even_odd = op->edges.even_odd;
    scan->aliased = op->edges.aliased;
    int error = scan_edges(scan, band->batch->edges + op->edges.first, op->edges.count, op->edges.bundles,
                           area, &band->painter.meter);

    for (int x = scan->x0 & -TILE_SIZE; x < scan->x1 && !error; x += TILE_SIZE) {
        int column = (area.x0 >> TILE_SHIFT) + (x >> TILE_SHIFT);
        band->painter.kernels->sweep(&band->mask, scan, x);
        if (column >= tiles.x0 && column < tiles.x1 && number >= column_at(band, column)->shown_from)
            error = draw_mask(band, op, column);
        if (!error)
            error = meter_add(&band->painter.meter, box_height(area) * TILE_SIZE);
    }
    return error;
}

static int draw_op(struct band *band, const struct op *op, int column, struct box part)
{
    switch (op->source) {
    case SOURCE_BOX:
        return draw_box(band, op, column, part);
    case SOURCE_ROUND_BOX:
        return draw_round_box(band, op, column, part);
    case SOURCE_FACET:
        return draw_facet(band, op, column, part);
    case SOURCE_STENCIL:
        return draw_stencil(band, op, column);
    default:
        return draw_group(band, op, column, part);
    }
}

static inline int draw_slice(struct band *band, const struct slice *slice, int column, struct box part)
{
    struct target *target = &column_at(band, column)->target;
    if (slice->kind == SLICE_COLOR)
        return painter_color(&band->painter, target, column, part, slice->color);
    if (slice->kind == SLICE_OP)
        return draw_op(band, slice->op, column, part);
    return painter_rows(&band->painter, target, column, part, slice->rows, (int)slice->stride,
                        slice->kind == SLICE_OPAQUE_ROWS);
}

/* Meanwhile fetches `next_tile`, unless it is NULL: making a tile is mostly waiting for memory. */
static int draw_queue(struct band *band, int column, const uint32_t *next_tile)
{
    struct column *state = column_at(band, column);
    int count = state->waiting, error = 0;
    int line = 0;
    if (next_tile && count && state->target.state == TARGET_FLAT && state->target.pixels) {
        line = LINES_FETCHED_OPENING;
        target_open_fetching(&state->target, band->painter.spans, next_tile, line);
    }
    int share = next_tile && count ? min_int((TILE_LINES - line + count - 1) / count, MOST_FETCHED_LINES) : 0;
    state->waiting = 0;
    for (const struct slice *slice = state->queue; slice < state->queue + count && !error; slice++) {
        for (int end = min_int(line + share, TILE_LINES); line < end; line++)
            tile_fetch_line(next_tile, line);
        struct box part = {slice->x0, slice->y0, slice->x1, slice->y1};
        error = draw_slice(band, slice, column, part);
        if (!error)
            error = meter_add(&band->painter.meter, 100 + box_width(part) * box_height(part));
    }
    return error;
}

/* For the slice's pixels from x0 up to x1. `number` is its place in the row. */
static inline int enqueue(struct band *band, const struct slice *slice, int x0, int x1, int number)
{
    for (int column = x0 >> TILE_SHIFT; x0 < x1; x0 = ++column * TILE_SIZE) {
        struct column *state = column_at(band, column);
        if (number < state->shown_from)
            continue;
        struct slice *part = &state->queue[state->waiting++];
        __builtin_prefetch(&state->queue[min_int(state->waiting + 4, QUEUE_SLICES)]);
        *part = *slice;
        part->x0 = (uint16_t)(x0 & (TILE_SIZE - 1));
        part->x1 = (uint16_t)min_int(x1 - column * TILE_SIZE, TILE_SIZE);
        if (slice->kind >= SLICE_ROWS)
            part->rows += x0 - slice->x0;
        int error = state->waiting == QUEUE_SLICES ? draw_queue(band, column, NULL) : 0;
        if (error)
            return error;
    }
    return 0;
}

/* A slanted facet leaves most of its bounds clear, so only the tiles that it reaches get it. */
static int enqueue_facet(struct band *band, const struct slice *slice, int number)
{
    struct box reach = {slice->x0, slice->y0, slice->x1, slice->y1};
    if (box_width(reach) > TILE_SIZE / 2)
        reach = box_intersect(reach, facet_reach(facet_of(band, slice->op), band->painter.row));
    return enqueue(band, slice, reach.x0, reach.x1, number);
}

static int draw_path(struct band *band, const struct slice *slice, int number)
{
    bool shows = false;
    int error = 0;
    for (int column = slice->x0 >> TILE_SHIFT; column * TILE_SIZE < slice->x1 && !error; column++) {
        shows |= number >= column_at(band, column)->shown_from;
        error = draw_queue(band, column, NULL);
    }
    return shows && !error ? draw_edges(band, slice->op, number) : error;
}

static int draw_bin(struct band *band, const struct bin *bin)
{
    int error = 0, number = 0;
    for (const struct chunk *chunk = bin->first; chunk && !error; chunk = chunk->next) {
        const struct slice *end = chunk_end(chunk, bin);
        for (size_t at = 0; chunk->next && at < sizeof *chunk; at += CACHE_LINE)
            __builtin_prefetch((const char *)chunk->next + at);
        /* A row's operations are scattered over the batch, where the processor can't guess the next. */
        for (const struct slice *slice = chunk->slices; slice < end && slice->kind == SLICE_OP; slice++) {
            __builtin_prefetch(slice->op);
            __builtin_prefetch((const char *)(slice->op + 1) - 1);
        }
        for (const struct slice *slice = chunk->slices; slice < end && !error; slice++, number++) {
            if (slice->kind == SLICE_OP && slice->op->source == SOURCE_EDGES)
                error = draw_path(band, slice, number);
            else if (slice->kind == SLICE_OP && slice->op->source == SOURCE_FACET)
                error = enqueue_facet(band, slice, number);
            else
                error = enqueue(band, slice, slice->x0, slice->x1, number);
        }
        if (!error)
            error = meter_add(&band->painter.meter, 50 * CHUNK_SLICES);
    }
    return error;
}

static bool hides(const struct slice *slice)
{
    if (slice->kind != SLICE_OP)
        return slice->kind == SLICE_OPAQUE_ROWS || (slice->kind == SLICE_COLOR && slice->color >> 24 == 255);
    const struct op *op = slice->op;
    return fills_its_bounds(op) && !op->grouped && paint_replaces(op->paint, op->blend);
}

/* Finds for each tile the last slice that leaves nothing of what was there. */
static int find_hidden(struct band *band, const struct bin *bin)
{
    int height = sheet_part(band, 0).y1, number = 0, error = 0;
    for (const struct chunk *chunk = bin->first; chunk && !error; chunk = chunk->next) {
        const struct slice *end = chunk_end(chunk, bin);
        for (const struct slice *slice = chunk->slices; slice < end; slice++, number++) {
            if (slice->y1 - slice->y0 < height || !hides(slice))
                continue;
            int x1 = slice->x1 == band->sheet->width ? slice->x1 + TILE_SIZE - 1 : slice->x1;
            for (int column = (slice->x0 + TILE_SIZE - 1) >> TILE_SHIFT; column < x1 >> TILE_SHIFT; column++)
                column_at(band, column)->shown_from = number;
        }
        error = meter_add(&band->painter.meter, CHUNK_SLICES * box_width(band->tiles));
    }
    return error;
}

/* Whether its queue will most likely need the tile's pixels. */
static bool is_busy(const struct column *state)
{
    return state->waiting > 2 && (state->queue[state->waiting - 1].x0 | state->queue[state->waiting - 1].y0);
}

static int finish_column(struct band *band, int column)
{
    const uint32_t *next_tile = NULL;
    if (column + 1 < band->tiles.x1 && is_busy(column_at(band, column + 1))) {
        next_tile = target_foresee(&column_at(band, column + 1)->target, band->sheet->budget);
        if (!next_tile)
            return -ENOMEM;
    }
    int error = draw_queue(band, column, next_tile);
    if (error)
        return error;
    struct target *target = &column_at(band, column)->target;
    struct box part = sheet_part(band, column);
    target_finish(target, part.x1, part.y1);
    return meter_add(&band->painter.meter, target->pixels ? 2000 : 10);
}

int band_render(struct band *band, int row, struct work *work)
{
    band->painter.row = row;
    band->painter.meter.work = work;
    for (int column = band->tiles.x0; column < band->tiles.x1; column++) {
        struct column *state = column_at(band, column);
        target_init(&state->target, sheet_cell(band->sheet, column, row));
        state->shown_from = state->waiting = 0;
    }

    const struct bin *bin = &band->batch->bins[row];
    int error = band->batch->skips_hidden ? find_hidden(band, bin) : 0;
    if (!error)
        error = draw_bin(band, bin);

    for (int column = band->tiles.x0; column < band->tiles.x1 && !error; column++)
        error = finish_column(band, column);
    return error;
}
