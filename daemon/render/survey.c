#include "render/survey.h"

#include "pixel/bounds.h"
#include "pixel/spans.h"
#include "render/ornaments.h"

enum showing { SHOWS_NOTHING, SHOWS_SOMETHING, SHOWS_ALONE };

static enum showing list_showing(struct item_list list, struct box box)
{
    struct survey found = survey(list, box);
    return found.opaque ? SHOWS_ALONE : found.seen.count ? SHOWS_SOMETHING : SHOWS_NOTHING;
}

/* For a part of its box, and without regard to its opacity. */
static enum showing part_showing(const struct stack_item *item, struct box part)
{
    switch (item->kind) {
    case ITEM_SHEET:
        part = box_move(part, -item->x, -item->y);
        return sheet_opaque_in(item->sheet, part)  ? SHOWS_ALONE
               : sheet_empty_in(item->sheet, part) ? SHOWS_NOTHING
                                                   : SHOWS_SOMETHING;
    case ITEM_MIX: {
        enum showing old = list_showing(side_of(item, false), part);
        return old == list_showing(side_of(item, true), part) ? old : SHOWS_SOMETHING;
    }
    case ITEM_PICTURE:
        return list_showing(members_of(item), warp_source(&item->space->warp, part));
    case ITEM_RING:
    case ITEM_CURSOR:
        return box_holds(ornament_hole(item), part) ? SHOWS_NOTHING : SHOWS_SOMETHING;
    default:
        return list_showing(members_of(item), part);
    }
}

static bool translucent(const struct stack_item *item)
{
    return (item->kind == ITEM_SHEET || item->kind == ITEM_GROUP) && item->amount < 255;
}

struct survey survey(struct item_list list, struct box box)
{
    struct survey found = {0};
    const struct stack_item *end = list.items + list.count;
    for (const struct stack_item *item = list.items; item < end; item += 1 + item->members) {
        struct box part = box_intersect(item->box, box);
        enum showing showing = box_empty(part) ? SHOWS_NOTHING : part_showing(item, part);
        if (showing == SHOWS_NOTHING)
            continue;
        bool hides = showing == SHOWS_ALONE && box_equal(part, box) && !translucent(item);
        if (hides || !found.seen.count)
            found = (struct survey){{item}, hides};
        found.seen.count = (int)(item - found.seen.items) + 1 + item->members;
    }
    return found;
}

static bool sheet_plain(const struct stack_item *item, struct box part, uint32_t *color)
{
    struct box cells = tile_span(box_move(part, -item->x, -item->y));
    *color = sheet_peek(item->sheet, cells.x0, cells.y0).color;
    for (int row = cells.y0; row < cells.y1; row++) {
        for (int column = cells.x0; column < cells.x1; column++) {
            struct cell cell = sheet_peek(item->sheet, column, row);
            if (cell.tile || cell.color != *color)
                return false;
        }
    }
    return true;
}

static bool item_plain(const struct stack_item *item, struct box part, uint32_t *color)
{
    if (item->kind == ITEM_SHEET ? !sheet_plain(item, part, color)
                                 : item->kind != ITEM_GROUP || !survey_plain(members_of(item), part, color))
        return false;
    *color = pixel_scale(*color, item->amount);
    return true;
}

bool survey_plain(struct item_list list, struct box box, uint32_t *color)
{
    bool plain = true;
    *color = 0;
    const struct stack_item *end = list.items + list.count;
    for (const struct stack_item *item = list.items; item < end; item += 1 + item->members) {
        struct box part = box_intersect(item->box, box);
        uint32_t own;
        if (box_empty(part))
            continue;
        if (!item_plain(item, part, &own) || (own && !box_equal(part, box))) {
            plain = false;
            continue;
        }
        plain |= own >> 24 == 255;
        *color = pixel_over(own, *color);
    }
    return plain;
}
