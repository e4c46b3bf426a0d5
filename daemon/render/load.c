#include "render/load.h"

#include <errno.h>
#include <stdlib.h>

#include "protocol/limits.h"
#include "render/survey.h"

/* Weights are times, in that of blending one pixel. */
#define CELL_WEIGHT 128 /* finding out what kind a cell is, in a frame and here */
#define ITEM_WEIGHT 8   /* passing an item by, in a reduced picture */
#define RESAMPLING 3    /* for each pixel of a picture on the display */
#define RUN_TILES 10    /* that share a selection of items */
#define MAX_TALLIES 64  /* further users share the last */

struct tally {
    const struct owner *owner;
    int64_t weight;
    struct box cover; /* on the display: the largest area where an item so far is opaque */
};

/* One for each item. */
struct note {
    int beneath; /* the index of its next lower sibling, or -1 */
    bool kept;
};

struct scales {
    struct stack *stack;
    int64_t most;
    struct note *notes;
    struct tally *tallies;
    int count;
};

/* Where the items being weighed lie. */
struct setting {
    struct scales *scales;
    struct tally *tally;
    const struct stack_space *space;
    struct box shown;   /* in that space */
    int64_t per_member; /* beyond its pixels */
};

static struct tally *tally_of(struct scales *scales, const struct owner *owner)
{
    int i = 0;
    while (i < scales->count && scales->tallies[i].owner != owner)
        i++;
    if (i == MAX_TALLIES) {
        scales->tallies[i - 1].cover = (struct box){0};
        return &scales->tallies[i - 1];
    }
    if (i == scales->count)
        scales->tallies[scales->count++] = (struct tally){owner};
    return &scales->tallies[i];
}

/* Halving looks at every member again for each block of the source. */
static int64_t weight_per_member(const struct stack_item *picture)
{
    int halvings = picture->space->warp.halvings;
    if (!halvings)
        return 0;
    struct box source = {0};
    for (int i = 1; i <= picture->members; i += 1 + picture[i].members)
        source = box_union(source, picture[i].box);
    int64_t blocks = box_area(tile_span(source)), in_a_run = (int64_t)RUN_TILES << 2 * (halvings + 2);
    return ITEM_WEIGHT * (blocks < in_a_run ? blocks : in_a_run);
}

/* No less than its weight, and known without reading a cell. */
static int64_t rough_weight(const struct stack_item *item)
{
    /* A group's members may lie far apart in their space. */
    int64_t pixels = box_area(item->box) < INT32_MAX ? box_area(item->box) : INT32_MAX;
    if (item->kind == ITEM_PICTURE)
        return RESAMPLING * pixels + item->members * weight_per_member(item);
    return pixels + CELL_WEIGHT * box_area(tile_span(box_move(item->box, -item->x, -item->y)));
}

static bool anyone_may_exceed(struct scales *scales)
{
    struct tally *tally = NULL;
    for (const struct stack_item *item = scales->stack->items;
         item < scales->stack->items + scales->stack->count; item++) {
        if (!tally || tally->owner != item->owner)
            tally = tally_of(scales, item->owner);
        tally->weight += rough_weight(item);
        if (tally->weight > scales->most)
            return true;
    }
    return false;
}

/* These add to the tally, and give the pixels that are painted, which a group has to blend again. */
static int64_t weigh_sheet(const struct setting *setting, const struct stack_item *item)
{
    struct box own = box_move(box_intersect(item->box, setting->shown), -item->x, -item->y);
    struct box cover = setting->space ? (struct box){0} : box_move(setting->tally->cover, -item->x, -item->y);
    struct box cells = tile_span(own);
    int64_t tiled = 0, solid = 0;
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            struct cell cell = sheet_peek(item->sheet, column, row);
            if (cell.kind == CELL_EMPTY)
                continue;
            struct box part = box_intersect(own, tile_box(column, row));
            if (!box_holds(cover, part))
                *(cell.tile ? &tiled : &solid) += box_area(part);
        }
    }
    /* Halving skips what has one colour, unless there is something else at that place. */
    int halvings = setting->space ? min_int(setting->space->warp.halvings, 1) : 0;
    setting->tally->weight += CELL_WEIGHT * box_area(cells) + tiled + (solid >> 2 * halvings);
    return tiled + solid;
}

static int64_t weigh_list(const struct setting *setting, int first, int count);

static int64_t weigh_picture(const struct setting *outer, int index)
{
    const struct stack_item *item = &outer->scales->stack->items[index];
    const struct matrix *m = &item->space->to_display;
    struct setting setting = {outer->scales, outer->tally, item->space,
                              warp_source(&item->space->warp, item->box), weight_per_member(item)};
    double enlarged = (double)weigh_list(&setting, index + 1, item->members) * (m->a * m->d - m->b * m->c);
    int64_t painted = (int64_t)min_double(enlarged, (double)box_area(item->box));
    setting.tally->weight += RESAMPLING * painted;
    return painted;
}

static int64_t weigh_item(const struct setting *setting, int index)
{
    struct scales *scales = setting->scales;
    const struct stack_item *item = &scales->stack->items[index];
    struct tally *tally = setting->tally;
    struct box seen = box_intersect(item->box, setting->shown);
    if (box_empty(seen) || (!setting->space && box_holds(tally->cover, seen)))
        return 0;
    if (tally->weight > scales->most && item->owner) {
        scales->stack->overloaded = true;
        scales->stack->overloader = item->owner->uid;
        return 0;
    }
    scales->notes[index].kept = true;
    tally->weight += setting->per_member;
    if (item->kind == ITEM_SHEET)
        return weigh_sheet(setting, item);
    if (item->kind == ITEM_PICTURE)
        return weigh_picture(setting, index);
    int64_t painted = weigh_list(setting, index + 1, item->members);
    painted = painted < box_area(seen) ? painted : box_area(seen);
    tally->weight += painted;
    return painted;
}

/* Links siblings to those beneath them, and gives the highest or -1. */
static int link_siblings(struct scales *scales, int first, int count)
{
    int last = -1;
    for (int i = first; i < first + count; i += 1 + scales->stack->items[i].members) {
        scales->notes[i].beneath = last;
        last = i;
    }
    return last;
}

static int64_t weigh_list(const struct setting *setting, int first, int count)
{
    int64_t painted = 0;
    for (int i = link_siblings(setting->scales, first, count); i >= 0; i = setting->scales->notes[i].beneath)
        painted += weigh_item(setting, i);
    return painted;
}

/* Failing its whole box, the inside may be opaque, as that of a panel with round corners is. */
static void offer_cover(struct tally *tally, const struct stack_item *item)
{
    for (int margin = 0; margin <= 2 * TILE_SIZE; margin += 2 * TILE_SIZE) {
        struct box box = box_grow(item->box, -margin);
        if (box_area(box) > box_area(tally->cover) &&
            survey((struct item_list){item, 1 + item->members}, box).opaque)
            tally->cover = box;
    }
}

static void weigh_stack(struct scales *scales)
{
    const struct stack *stack = scales->stack;
    for (int i = link_siblings(scales, 0, stack->count); i >= 0; i = scales->notes[i].beneath) {
        const struct stack_item *item = &stack->items[i];
        struct tally *tally = tally_of(scales, item->owner);
        if (weigh_item(&(struct setting){scales, tally, .shown = stack->display}, i) &&
            tally->weight <= scales->most)
            offer_cover(tally, item);
    }
}

/* Moves the items that are kept, of a list of siblings, down to the stack's count. */
static void close_up(struct scales *scales, int first, int count)
{
    struct stack *stack = scales->stack;
    for (int i = first; i < first + count;) {
        struct stack_item item = stack->items[i];
        if (!scales->notes[i].kept) {
            for (int end = i + 1 + item.members; i < end; i++)
                sheet_unref(stack->items[i].sheet);
            continue;
        }
        struct stack_item *copy = &stack->items[stack->count++];
        int start = stack->count;
        *copy = item;
        close_up(scales, i + 1, item.split);
        copy->split = stack->count - start;
        close_up(scales, i + 1 + item.split, item.members - item.split);
        copy->members = stack->count - start;
        stack->count -= item.members && !copy->members;
        i += 1 + item.members;
    }
}

int64_t load_roughly(const struct stack *stack)
{
    int64_t weight = 0;
    for (int i = 0; i < stack->count; i++)
        weight += rough_weight(&stack->items[i]);
    return weight;
}

int64_t load_limit(const struct stack *stack)
{
    int64_t screenfuls = LIMIT_USER_SCREENFULS * box_area(stack->display);
    return screenfuls > LIMIT_USER_BLENDED_PIXELS ? screenfuls : LIMIT_USER_BLENDED_PIXELS;
}

int load_bound(struct stack *stack)
{
    struct tally tallies[MAX_TALLIES];
    struct scales scales = {stack, load_limit(stack), .tallies = tallies};
    if (!anyone_may_exceed(&scales))
        return 0;

    int count = stack->count;
    scales.count = 0;
    scales.notes = calloc((size_t)count, sizeof *scales.notes);
    if (!scales.notes)
        return -ENOMEM;
    weigh_stack(&scales);
    stack->weighed = true;
    stack->count = 0;
    close_up(&scales, 0, count);
    free(scales.notes);
    return 0;
}
