#include "render/damage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "render/ornaments.h"

/* Cells that one difference may look at, which takes a few milliseconds. Past them all is damaged. */
#define MOST_EFFORT (1 << 18)
#define FEW_MEMBERS 8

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
    damage->effort += (int64_t)box_width(tiles) * box_height(tiles);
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
    damage->effort += (int64_t)box_width(cells) * box_height(cells);
    if (damage->effort > MOST_EFFORT)
        return;
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            struct cell a = sheet_peek(item->sheet, column, row), b = sheet_peek(other, column, row);
            if (a.tile != b.tile || a.color != b.color)
                damage_add(damage, space_reach(item->space, box_intersect(box, box_move(tile_box(column, row),
                                                                                        item->x, item->y))));
        }
    }
}

static void add_ornament(struct damage *damage, const struct stack_item *item)
{
    struct box box = item->box, hole = ornament_hole(item);
    if (box_empty(hole)) {
        damage_add(damage, box);
        return;
    }
    damage_add(damage, (struct box){box.x0, box.y0, box.x1, hole.y0});
    damage_add(damage, (struct box){box.x0, hole.y0, hole.x0, hole.y1});
    damage_add(damage, (struct box){hole.x1, hole.y0, box.x1, hole.y1});
    damage_add(damage, (struct box){box.x0, hole.y1, box.x1, box.y1});
}

/* Wherever it or its members have pixels. Accepts NULL. */
static void add_item(struct damage *damage, const struct stack_item *item)
{
    for (int i = 0; item && i <= item->members; i++) {
        if (item[i].sheet)
            add_changed_cells(damage, &item[i], item[i].box, NULL);
        else if (!item[i].members)
            add_ornament(damage, &item[i]);
    }
}

static bool same_space(const struct stack_space *a, const struct stack_space *b)
{
    if (!a || !b)
        return a == b;
    const struct matrix *m = &a->to_display, *n = &b->to_display;
    return a->layer == b->layer && m->a == n->a && m->b == n->b && m->c == n->c && m->d == n->d &&
           m->e == n->e && m->f == n->f && box_equal(a->edges, b->edges) && box_equal(a->limit, b->limit);
}

static bool same_place(const struct stack_item *a, const struct stack_item *b)
{
    return a->x == b->x && a->y == b->y && box_equal(a->clip, b->clip) && a->picture == b->picture &&
           same_space(a->space, b->space);
}

/* As when something is drawn with fade= into a layer that keeps the rest of its pixels. */
static bool mixes_two_sheets(const struct stack_item *item)
{
    return item->kind == ITEM_MIX && item->members == 2 && item->split == 1 &&
           same_place(item + 1, item + 2) && item[1].amount == item[2].amount;
}

/* Either may be NULL. Their members are compared separately. */
static void add_item_difference(struct damage *damage, const struct stack_item *before,
                                const struct stack_item *after)
{
    bool stays = before && after && before->placed == after->placed && before->color == after->color &&
                 same_place(before, after);
    if (stays && before->amount == after->amount) {
        if (before->sheet != after->sheet)
            add_changed_cells(damage, after, box_union(before->box, after->box), before->sheet);
    } else if (stays && mixes_two_sheets(after)) {
        add_changed_cells(damage, after + 1, box_union(after[1].box, after[2].box), after[2].sheet);
    } else {
        add_item(damage, before);
        add_item(damage, after);
    }
}

static int compare_ids(const void *left, const void *right)
{
    struct item_id a = (*(const struct stack_item *const *)left)->id,
                   b = (*(const struct stack_item *const *)right)->id;
    return a.layer != b.layer ? (a.layer > b.layer) - (a.layer < b.layer) : a.part - b.part;
}

/* Lists the items that have ids, and ends the list with NULL. Returns its end. */
static const struct stack_item **list_items(const struct stack *stack, const struct stack_item **list)
{
    for (int i = 0; i < stack->count; i++)
        if (stack->items[i].kind != ITEM_PICTURE)
            *list++ = &stack->items[i];
    *list = NULL;
    return list;
}

void damage_add_difference(struct damage *damage, const struct stack *before, const struct stack *after)
{
    const struct stack_item **lists = NULL;
    if (before && box_equal(before->screen, after->screen))
        lists = calloc((size_t)before->count + (size_t)after->count + 2, sizeof(struct stack_item *));
    if (!lists) {
        damage_add(damage, damage->bounds);
        return;
    }

    damage->effort = 0;
    /* From one frame of an animation to the next, nothing is left to sort. */
    const struct stack_item **old = lists, **old_end = list_items(before, old);
    const struct stack_item **new = old_end + 1, **new_end = list_items(after, new);
    for (; *old && *new &&compare_ids(old, new) == 0; old++, new ++)
        add_item_difference(damage, *old, *new);
    qsort(old, (size_t)(old_end - old), sizeof(struct stack_item *), compare_ids);
    qsort(new, (size_t)(new_end - new), sizeof(struct stack_item *), compare_ids);
    while (*old || *new) {
        int order = !*old ? 1 : !*new ? -1 : compare_ids(old, new);
        add_item_difference(damage, order <= 0 ? *old : NULL, order >= 0 ? *new : NULL);
        old += order <= 0;
        new += order >= 0;
    }
    free(lists);
    if (damage->effort > MOST_EFFORT)
        damage_add(damage, damage->bounds);
}

static bool touches(const struct damage *damage, struct box box)
{
    struct box tiles = tile_span(box_intersect(box, damage->bounds)), first = tile_span(damage->bounds);
    for (int row = tiles.y0; row < tiles.y1; row++)
        for (int column = tiles.x0; column < tiles.x1; column++)
            if (!box_empty(damage->boxes[(row - first.y0) * damage->columns + column - first.x0]))
                return true;
    return false;
}

static void select_list(struct stack *selection, struct item_list list, struct box box,
                        const struct damage *damage);

static void select_item(struct stack *selection, const struct stack_item *item, struct box box)
{
    struct stack_item *copy = &selection->items[selection->count];
    if (item->members <= FEW_MEMBERS) {
        memcpy(copy, item, (size_t)(1 + item->members) * sizeof *item);
        selection->count += 1 + item->members;
        return;
    }
    *copy = *item;
    int first = ++selection->count;
    if (item->kind == ITEM_PICTURE)
        box = warp_source(&item->space->warp, box);
    select_list(selection, side_of(item, false), box, NULL);
    copy->split = selection->count - first;
    select_list(selection, side_of(item, true), box, NULL);
    copy->members = selection->count - first;
    selection->count -= !copy->members;
}

static void select_list(struct stack *selection, struct item_list list, struct box box,
                        const struct damage *damage)
{
    for (const struct stack_item *item = list.items; item < list.items + list.count;
         item += 1 + item->members) {
        struct box part = box_intersect(box, item->box);
        if (!box_empty(part) && (!damage || touches(damage, part)))
            select_item(selection, item, part);
    }
}

/* `damage` may be NULL for all of the box. */
static struct stack *select_items(const struct stack *stack, const struct item_list *lists, int count,
                                  struct box box, const struct damage *damage)
{
    size_t most = 0;
    for (int i = 0; i < count; i++)
        most += (size_t)lists[i].count;
    struct stack *selection = malloc(sizeof *selection + most * sizeof *stack->items);
    if (!selection)
        return NULL;
    *selection = (struct stack){.display = stack->display, .screen = stack->screen};
    for (int i = 0; i < count; i++)
        select_list(selection, lists[i], box, damage);
    return selection;
}

struct stack *damage_select_from(const struct damage *damage, const struct stack *stack,
                                 const struct item_list *lists, int count)
{
    struct box around = {0};
    for (int i = 0; i < damage->columns * damage->rows; i++)
        if (!box_empty(damage->boxes[i]))
            around = box_union(around, damage->boxes[i]);
    return select_items(stack, lists, count, around, damage);
}

struct stack *damage_select_box(struct box box, const struct stack *stack)
{
    return select_items(stack, &(struct item_list){stack->items, stack->count}, 1, box, NULL);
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
