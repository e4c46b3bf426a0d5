#include "render/compose.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "pixel/spans.h"
#include "render/damage.h"
#include "render/ornaments.h"
#include "render/survey.h"

#define ITEMS_PER_YIELD 16

/* One box may stand for thousands of items and millions of their pixels, so a job yields within it. */
struct composer {
    enum isa isa;
    struct work *work; /* may be NULL */
};

/* Scratch pixels for a box of at most a tile's size. */
struct target {
    struct composer composer;
    struct box box;
    uint32_t *pixels;
    int stride;
};

/* If the job is stopped, that is seen after the box. */
static void give_way(struct composer composer)
{
    if (composer.work)
        (void)work_yield(composer.work);
}

static const uint32_t *tile_at(const struct tile *tile, int x, int y)
{
    return &tile->pixels[(y & (TILE_SIZE - 1)) * TILE_SIZE + (x & (TILE_SIZE - 1))];
}

static uint32_t *target_at(const struct target *target, struct box part)
{
    return &target->pixels[(part.y0 - target->box.y0) * target->stride + (part.x0 - target->box.x0)];
}

static void wipe(const struct target *target)
{
    span_kernels_for(target->composer.isa)
        ->fill(target->pixels, target->stride, box_width(target->box), box_height(target->box), 0);
}

/*
 * A frame later a tile is out of the cache, and asking for all its lines at once overlaps the waits. Unless
 * it is inlined, gcc takes this for a function without effect.
 */
static inline __attribute__((always_inline)) void prefetch_rows(const uint32_t *from, int width, int height)
{
    enum { LINE_PIXELS = 16 };
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x += LINE_PIXELS)
            __builtin_prefetch(from + y * TILE_SIZE + x);
        __builtin_prefetch(from + y * TILE_SIZE + width - 1);
    }
}

static void paint_cell(const struct target *target, const struct stack_item *item, struct cell cell,
                       struct box part)
{
    const struct span_kernels *kernels = span_kernels_for(target->composer.isa);
    uint32_t *to = target_at(target, part);
    int width = box_width(part), height = box_height(part);
    bool replaces = item->amount == 255 && cell_opaque(cell);

    if (cell.tile) {
        const uint32_t *from = tile_at(cell.tile, part.x0 - item->x, part.y0 - item->y);
        prefetch_rows(from, width, height);
        if (replaces)
            kernels->copy(to, target->stride, from, TILE_SIZE, width, height);
        else
            kernels->over(to, target->stride, from, TILE_SIZE, width, height, item->amount);
    } else if (replaces) {
        kernels->fill(to, target->stride, width, height, cell.color);
    } else if (cell.color) {
        kernels->over_color(to, target->stride, width, height, pixel_scale(cell.color, item->amount));
    }
}

static void paint_sheet(const struct target *target, const struct stack_item *item, struct box part)
{
    struct box cells = tile_span(box_move(part, -item->x, -item->y));
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1; column++)
            paint_cell(target, item, sheet_peek(item->sheet, column, row),
                       box_intersect(part, box_move(tile_box(column, row), item->x, item->y)));
}

/* Over nothing, a lone tile is the result as it stands. */
static const uint32_t *borrow(struct item_list seen, struct box box)
{
    const struct stack_item *item = seen.items;
    if (seen.count != 1 || item->kind != ITEM_SHEET || item->amount < 255 || !box_holds(item->box, box))
        return NULL;
    struct box own = box_move(box, -item->x, -item->y), cells = tile_span(own);
    const struct tile *tile = sheet_peek(item->sheet, cells.x0, cells.y0).tile;
    return tile && box_width(cells) == 1 && box_height(cells) == 1 ? tile_at(tile, own.x0, own.y0) : NULL;
}

static void paint_surveyed(const struct target *target, struct survey found);

/* As compose_box. */
static const uint32_t *compose_list(struct item_list list, struct box box, struct composer composer,
                                    uint32_t scratch[TILE_PIXELS])
{
    struct survey found = survey(list, box);
    const uint32_t *borrowed = borrow(found.seen, box);
    if (borrowed)
        return borrowed;
    paint_surveyed(&(struct target){composer, box, scratch, TILE_SIZE}, found);
    return scratch;
}

struct members {
    struct warp_picture picture;
    struct item_list list;
    struct composer composer;
};

static void paint_members(const struct warp_picture *picture, struct box box, uint32_t *to, int stride)
{
    const struct members *members = container_of(picture, struct members, picture);
    give_way(members->composer);
    paint_surveyed(&(struct target){members->composer, box, to, stride}, survey(members->list, box));
}

static bool members_plain(const struct warp_picture *picture, struct box box, uint32_t *color)
{
    return survey_plain(container_of(picture, struct members, picture)->list, box, color);
}

/* Not inlined, here and below, so that only groups pay for the stack space. */
static __attribute__((noinline)) void compose_mix(const struct stack_item *mix, struct box box,
                                                  struct composer composer, uint32_t to[TILE_PIXELS])
{
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    const uint32_t *old = compose_list(side_of(mix, false), box, composer, to);
    const uint32_t *new = compose_list(side_of(mix, true), box, composer, scratch);
    ISA_SELECT(composer.isa, render_kernels)
        ->mix(to, TILE_SIZE, old, new, box_width(box), box_height(box), mix->amount);
}

/* A mix, a tint or a picture, over nothing. */
static void compose_effect(const struct stack_item *item, struct box box, struct composer composer,
                           uint32_t to[TILE_PIXELS])
{
    if (item->kind == ITEM_MIX) {
        compose_mix(item, box, composer, to);
    } else if (item->kind == ITEM_TINT) {
        ISA_SELECT(composer.isa, render_kernels)
            ->tint(to, TILE_SIZE, compose_list(members_of(item), box, composer, to), item->color,
                   box_width(box), box_height(box), item->amount);
    } else {
        struct members members = {{paint_members, members_plain, composer.isa}, members_of(item), composer};
        warp_paint(&item->space->warp, &members.picture, box, to);
    }
}

static bool is_effect(const struct stack_item *item)
{
    return item->kind == ITEM_MIX || item->kind == ITEM_TINT || item->kind == ITEM_PICTURE;
}

static __attribute__((noinline)) void paint_group(const struct target *target, const struct stack_item *group,
                                                  struct box part)
{
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    const uint32_t *pixels = scratch;
    if (is_effect(group))
        compose_effect(group, part, target->composer, scratch);
    else
        pixels = compose_list(members_of(group), part, target->composer, scratch);
    span_kernels_for(target->composer.isa)
        ->over(target_at(target, part), target->stride, pixels, TILE_SIZE, box_width(part), box_height(part),
               is_effect(group) ? 255 : group->amount);
}

/* Replaces all that the target holds. */
static void paint_surveyed(const struct target *target, struct survey found)
{
    if (!found.seen.count) {
        wipe(target);
        return;
    }
    const struct stack_item *item = found.seen.items, *end = item + found.seen.count;
    if (is_effect(item) && box_holds(item->box, target->box) && target->stride == TILE_SIZE) {
        compose_effect(item, target->box, target->composer, target->pixels);
        item += 1 + item->members;
    } else if (!found.opaque) {
        wipe(target);
    }
    for (int painted = 0; item < end; item += 1 + item->members) {
        struct box part = box_intersect(item->box, target->box);
        if (box_empty(part))
            continue;
        if (++painted % ITEMS_PER_YIELD == 0)
            give_way(target->composer);
        if (item->kind == ITEM_SHEET)
            paint_sheet(target, item, part);
        else if (item->members)
            paint_group(target, item, part);
        else
            ornament_paint(item, part, target_at(target, part), target->stride);
    }
}

const uint32_t *compose_box(const struct stack *stack, struct box box, enum isa isa,
                            uint32_t scratch[TILE_PIXELS])
{
    return compose_box_in_job(stack, box, isa, NULL, scratch);
}

const uint32_t *compose_box_in_job(const struct stack *stack, struct box box, enum isa isa, struct work *work,
                                   uint32_t scratch[TILE_PIXELS])
{
    return compose_list((struct item_list){stack->items, stack->count}, box, (struct composer){isa, work},
                        scratch);
}

/* For a box on its own, where no run of them shares a selection. */
const uint32_t *compose_lone_box(const struct stack *stack, struct box box, enum isa isa, struct work *work,
                                 uint32_t scratch[TILE_PIXELS])
{
    struct stack *selection = stack->count > COMPOSE_MANY_ITEMS ? damage_select_box(box, stack) : NULL;
    const uint32_t *pixels = compose_box_in_job(selection ? selection : stack, box, isa, work, scratch);
    free(selection);
    return pixels;
}

struct picture {
    const struct stack *stack;
    enum isa isa;
    int columns;
    uint8_t *rgb;
};

static int compose_rgb_tile(void *data, int index, int slot, struct work *work)
{
    const struct picture *picture = data;
    struct box display = picture->stack->display;
    int columns = picture->columns;
    struct box box = box_intersect(tile_box(index % columns, index / columns), display);

    _Alignas(64) uint32_t scratch[TILE_PIXELS] = {0};
    const uint32_t *from = compose_lone_box(picture->stack, box, picture->isa, work, scratch);
    for (int y = box.y0; y < box.y1; y++, from += TILE_SIZE) {
        uint8_t *to = picture->rgb + ((size_t)y * (size_t)display.x1 + (size_t)box.x0) * 3;
        for (int x = 0; x < box_width(box); x++) {
            *to++ = (uint8_t)(from[x] >> 16);
            *to++ = (uint8_t)(from[x] >> 8);
            *to++ = (uint8_t)from[x];
        }
    }
    return 0;
}

int compose_rgb(const struct stack *stack, enum isa isa, struct work *work, uint8_t *rgb)
{
    struct box tiles = tile_span(stack->display);
    return work_parallel(work, tiles.x1 * tiles.y1, compose_rgb_tile,
                         &(struct picture){stack, isa, tiles.x1, rgb});
}

static int compose_cell(const struct stack *stack, struct box box, enum isa isa, struct cell *cell,
                        struct budget *budget, struct work *work)
{
    _Alignas(64) uint32_t scratch[TILE_PIXELS] = {0};
    const uint32_t *from = compose_lone_box(stack, box, isa, work, scratch);
    uint32_t all = UINT32_MAX, any = 0;
    for (int y = 0; y < box_height(box); y++) {
        for (int x = 0; x < box_width(box); x++) {
            all &= from[y * TILE_SIZE + x];
            any |= from[y * TILE_SIZE + x];
        }
    }
    if (all == any) {
        cell_fill(cell, all);
        return 0;
    }
    uint32_t *to = cell_replace(cell, budget);
    if (!to)
        return -ENOMEM;
    memset(to, 0, sizeof scratch);
    span_kernels_for(isa)->copy(to, TILE_SIZE, from, TILE_SIZE, box_width(box), box_height(box));
    cell->kind = all >> 24 == 255 ? CELL_OPAQUE : CELL_MIXED;
    return 0;
}

int compose_sheet(const struct stack *stack, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **result)
{
    struct box area = {0};
    for (int i = 0; i < stack->count; i += 1 + stack->items[i].members)
        area = box_union(area, stack->items[i].box);
    struct sheet *sheet = sheet_create(budget, stack->display.x1, stack->display.y1, NULL, area);
    if (!sheet)
        return -ENOMEM;
    int error = 0;
    for (int row = sheet->extent.y0; !error && row < sheet->extent.y1; row++) {
        for (int column = sheet->extent.x0; !error && column < sheet->extent.x1; column++) {
            error = compose_cell(stack, box_intersect(tile_box(column, row), stack->display), isa,
                                 sheet_cell(sheet, column, row), budget, work);
            error = error ? error : work_yield(work);
        }
    }
    if (error)
        sheet_unref(sheet);
    else
        *result = sheet;
    return error;
}
