#include "model/reel_levels.h"

#include <errno.h>
#include <string.h>

#include "pixel/spans.h"

/* `kept` is in the cells' own coordinates. */
static int lift_pixels(struct cell *from, struct cell *to, struct box kept, struct budget *budget)
{
    bool opaque = cell_opaque(*to) || (cell_opaque(*from) && box_empty(kept));
    uint32_t *lower = cell_edit(from, budget), *upper = cell_edit(to, budget);
    if (!lower || !upper)
        return -ENOMEM;
    for (int i = 0; i < TILE_PIXELS; i++) {
        if (box_has(kept, i % TILE_SIZE, i / TILE_SIZE))
            continue;
        upper[i] = pixel_over(upper[i], lower[i]);
        lower[i] = 0;
    }
    to->kind = opaque ? CELL_OPAQUE : CELL_MIXED;
    return 0;
}

static int lift_cell(struct cell *from, struct cell *to, struct box kept, struct budget *budget)
{
    if (from->kind == CELL_EMPTY || box_equal(kept, tile_box(0, 0)))
        return 0;
    if (!box_empty(kept))
        return lift_pixels(from, to, kept, budget);

    int error = 0;
    if (to->kind == CELL_EMPTY) {
        *to = *from;
        *from = (struct cell){0};
    } else if (!to->tile && !from->tile) {
        cell_fill(to, pixel_over(to->color, from->color));
    } else if (!cell_opaque(*to)) {
        error = lift_pixels(from, to, kept, budget);
    }
    cell_fill(from, 0);
    return error;
}

static int lift_cells(const struct reel_editing *editing, struct sheet *lower, struct sheet *upper,
                      struct box kept)
{
    int error = 0;
    for (int row = lower->extent.y0; row < lower->extent.y1 && !error; row++) {
        for (int column = lower->extent.x0; column < lower->extent.x1 && !error; column++) {
            struct box cell = tile_box(column, row);
            error = lift_cell(sheet_cell(lower, column, row), sheet_cell(upper, column, row),
                              box_move(box_intersect(kept, cell), -cell.x0, -cell.y0), editing->budget);
        }
        error = error ? error : work_yield(editing->work);
    }
    return error;
}

/* Replaces two sheets with a pair in which the lower one's pixels outside a box lie under the upper one's. */
static int lift(const struct reel_editing *editing, struct sheet **lower, struct sheet **upper,
                struct box kept)
{
    if (!*lower)
        return 0;
    struct size size = editing->size;
    struct box cells = (*lower)->extent;
    struct box area = {cells.x0 * TILE_SIZE, cells.y0 * TILE_SIZE, cells.x1 * TILE_SIZE,
                       cells.y1 * TILE_SIZE};
    struct sheet *low = sheet_create(editing->budget, size.width, size.height, *lower, (struct box){0});
    struct sheet *high = sheet_create(editing->budget, size.width, size.height, *upper, area);
    int error = low && high ? lift_cells(editing, low, high, kept) : -ENOMEM;
    sheet_unref(error ? low : *lower);
    sheet_unref(error ? high : *upper);
    if (!error) {
        *lower = low;
        *upper = high;
    }
    return error;
}

static struct sheet **sheet_above(struct layer_state *state, int index)
{
    return index + 1 < state->reels->count ? &state->reels->levels[index + 1].below : &state->pixels;
}

int reel_levels_add(const struct reel_editing *editing, struct reel *reel)
{
    struct layer_state *state = editing->state;
    if (state->reels && state->reels->count == LIMIT_LAYER_REELS)
        return -ENOSPC;
    if (reels_edit(&state->reels, editing->budget) < 0)
        return -ENOMEM;
    state->reels->levels[state->reels->count++] = (struct reel_level){state->pixels, reel};
    state->pixels = NULL;
    return 0;
}

int reel_levels_drop(const struct reel_editing *editing, int index)
{
    struct layer_state *state = editing->state;
    if (reels_edit(&state->reels, editing->budget) < 0)
        return -ENOMEM;
    struct reel_level *level = &state->reels->levels[index];
    int error = lift(editing, &level->below, sheet_above(state, index), (struct box){0});
    if (error)
        return error;
    sheet_unref(level->below);
    reel_unref(level->reel);
    memmove(level, level + 1, (size_t)(--state->reels->count - index) * sizeof *level);
    if (state->reels->count == 0) {
        reels_unref(state->reels);
        state->reels = NULL;
    }
    return 0;
}

static bool hide_pixel(struct sheet *const *sheets, int count, int x, int y)
{
    for (int i = 0; i < count; i++)
        if (sheets[i] && x < sheets[i]->width && y < sheets[i]->height &&
            sheet_pixel(sheets[i], x, y) >> 24 == 255)
            return true;
    return false;
}

static bool hide_within_cell(struct sheet *const *sheets, int count, struct box box)
{
    for (int i = 0; i < count; i++)
        if (sheets[i] && box.x1 <= sheets[i]->width && box.y1 <= sheets[i]->height &&
            cell_opaque(sheet_peek(sheets[i], box.x0 >> TILE_SHIFT, box.y0 >> TILE_SHIFT)))
            return true;
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++)
            if (!hide_pixel(sheets, count, x, y))
                return false;
    return true;
}

bool reel_levels_hide(struct sheet *const *sheets, int count, struct box box)
{
    struct box cells = tile_span(box);
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1; column++)
            if (!hide_within_cell(sheets, count, box_intersect(box, tile_box(column, row))))
                return false;
    return true;
}

int reel_levels_drop_hidden(const struct reel_editing *editing)
{
    struct layer_state *state = editing->state;
    int error = 0;
    for (int i = state->reels ? state->reels->count - 1 : -1; i >= 0 && state->reels && !error; i--) {
        struct sheet *above[LIMIT_LAYER_REELS];
        int count = 0;
        for (int level = i; level < state->reels->count; level++)
            above[count++] = *sheet_above(state, level);
        struct box within = {0, 0, editing->size.width, editing->size.height};
        if (reel_levels_hide(above, count, box_intersect(state->reels->levels[i].reel->place, within)))
            error = reel_levels_drop(editing, i);
        error = error ? error : work_yield(editing->work);
    }
    return error;
}

int reel_levels_gather(const struct reel_editing *editing)
{
    struct layer_state *state = editing->state;
    int error = state->reels ? reels_edit(&state->reels, editing->budget) : 0;
    for (int i = 0; state->reels && i < state->reels->count && !error; i++) {
        struct reel_level *level = &state->reels->levels[i];
        error = lift(editing, &level->below, sheet_above(state, i), level->reel->reach);
    }
    return error;
}

int reel_levels_underlay(const struct reel_editing *editing, struct sheet *sheet)
{
    struct sheet *lower = sheet_ref(sheet);
    int error = lift(editing, &lower, &editing->state->pixels, (struct box){0});
    sheet_unref(lower);
    return error;
}
