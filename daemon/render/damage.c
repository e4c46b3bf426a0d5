#include "render/damage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int damage_init(struct damage *damage, struct box bounds)
{
    struct box tiles = tile_span(bounds);
    *damage = (struct damage){.bounds = bounds, .columns = box_width(tiles), .rows = box_height(tiles)};
    damage->boxes = calloc((size_t)damage->columns * (size_t)damage->rows, sizeof *damage->boxes);
    return damage->boxes ? 0 : -ENOMEM;
}

void damage_finish(struct damage *damage)
{
    free(damage->boxes);
}

void damage_clear(struct damage *damage)
{
    if (damage->any)
        memset(damage->boxes, 0, (size_t)damage->columns * (size_t)damage->rows * sizeof *damage->boxes);
    damage->any = false;
}

void damage_add(struct damage *damage, struct box box)
{
    box = box_intersect(box, damage->bounds);
    struct box tiles = tile_span(box), first = tile_span(damage->bounds);
    for (int row = tiles.y0; row < tiles.y1; row++) {
        for (int column = tiles.x0; column < tiles.x1; column++) {
            struct box *part = &damage->boxes[(row - first.y0) * damage->columns + column - first.x0];
            *part = box_union(*part, box_intersect(box, tile_box(column, row)));
            damage->any = true;
        }
    }
}

void damage_add_all(struct damage *damage, const struct damage *more)
{
    for (int i = 0; i < damage->columns * damage->rows; i++)
        damage->boxes[i] = box_union(damage->boxes[i], more->boxes[i]);
    damage->any |= more->any;
}

/* `other` lies at the same place, or is NULL for nothing. */
static void add_changed_cells(struct damage *damage, const struct stack_item *item, struct box box,
                              const struct sheet *other)
{
    struct box cells = tile_span(box_move(box, -item->x, -item->y));
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            struct cell a = sheet_peek(item->sheet, column, row), b = sheet_peek(other, column, row);
            if (a.tile != b.tile || a.color != b.color)
                damage_add(damage,
                           scaling_reach(item->scaling, box_intersect(box, box_move(tile_box(column, row),
                                                                                    item->x, item->y))));
        }
    }
}

/* Either may be NULL. */
static void add_item_difference(struct damage *damage, const struct stack_item *before,
                                const struct stack_item *after)
{
    if (before && after && before->placed == after->placed && before->sheet->width == after->sheet->width &&
        before->sheet->height == after->sheet->height) {
        if (before->sheet != after->sheet)
            add_changed_cells(damage, after, box_union(before->box, after->box), before->sheet);
        return;
    }
    if (before)
        add_changed_cells(damage, before, before->box, NULL);
    if (after)
        add_changed_cells(damage, after, after->box, NULL);
}

static int compare_ids(const void *left, const void *right)
{
    const struct stack_item *const *a = left, *const *b = right;
    return ((*a)->id > (*b)->id) - ((*a)->id < (*b)->id);
}

/* Lists the items that have sheets, by id, and ends the list with NULL. */
static void sort_sheets(const struct stack *stack, const struct stack_item **sorted)
{
    size_t count = 0;
    for (int i = 0; i < stack->count; i++)
        if (stack->items[i].sheet)
            sorted[count++] = &stack->items[i];
    qsort(sorted, count, sizeof(struct stack_item *), compare_ids);
    sorted[count] = NULL;
}

void damage_add_difference(struct damage *damage, const struct stack *before, const struct stack *after)
{
    const struct stack_item **sorted = NULL;
    if (before && box_equal(before->screen, after->screen))
        sorted = calloc((size_t)before->count + (size_t)after->count + 2, sizeof(struct stack_item *));
    if (!sorted) {
        damage_add(damage, damage->bounds);
        return;
    }

    const struct stack_item **old = sorted, **new = sorted + before->count + 1;
    sort_sheets(before, old);
    sort_sheets(after, new);
    while (*old || *new) {
        int order = !*old ? 1 : !*new ? -1 : compare_ids(old, new);
        add_item_difference(damage, order <= 0 ? *old : NULL, order >= 0 ? *new : NULL);
        old += order <= 0;
        new += order >= 0;
    }
    free(sorted);
}

int damage_list_tiles(const struct damage *damage, struct box *boxes)
{
    int count = 0;
    for (int i = 0; i < damage->columns * damage->rows; i++)
        if (!box_empty(damage->boxes[i]))
            boxes[count++] = damage->boxes[i];
    return count;
}

int damage_list_runs(const struct damage *damage, struct box *boxes)
{
    int count = 0, tiles = damage_list_tiles(damage, boxes);
    for (int i = 0; i < tiles; i++) {
        struct box *last = count ? &boxes[count - 1] : NULL;
        if (last && last->x1 == boxes[i].x0 && last->y0 == boxes[i].y0 && last->y1 == boxes[i].y1)
            last->x1 = boxes[i].x1;
        else
            boxes[count++] = boxes[i];
    }
    return count;
}
