#include "scribbles.h"

#include <stdlib.h>
#include <string.h>

#include "pixel/spans.h"

void start_tree(struct tree *tree, struct draft *draft)
{
    tree_init(tree, SIZE_MAX);
    tree->width = WIDTH;
    tree->height = HEIGHT;
    draft_init(draft, tree, tree_owner(tree, 0));
}

static uint32_t random_pixel(uint32_t *seed, bool opaque)
{
    uint32_t color = 0xff000000 | (uint32_t)random_below(seed, 1 << 24);
    return opaque ? color : pixel_scale(color, (uint32_t)random_below(seed, 256));
}

void scribble(struct change *change, uint32_t *seed)
{
    struct size size = draft_size(change->draft, change->layer);
    int x = random_below(seed, size.width), y = random_below(seed, size.height);
    struct box area = box_intersect((struct box){x - 70, y - 70, x + random_below(seed, 100) + 1, y + 1},
                                    (struct box){0, 0, size.width, size.height});
    struct budget *budget = &change->draft->owner->budget;
    struct sheet *sheet = sheet_create(budget, size.width, size.height, change->state.pixels, area);

    struct box cells = tile_span(area);
    for (int i = 0; i < box_width(cells) * box_height(cells); i++) {
        struct cell *cell =
            sheet_cell(sheet, cells.x0 + i % box_width(cells), cells.y0 + i / box_width(cells));
        bool opaque = random_below(seed, 2);
        if (random_below(seed, 2)) {
            cell_fill(cell, random_below(seed, 4) ? random_pixel(seed, opaque) : 0);
            continue;
        }
        uint32_t *pixels = cell_replace(cell, budget);
        for (int p = 0; p < TILE_PIXELS; p++)
            pixels[p] = random_pixel(seed, opaque);
        cell->kind = opaque ? CELL_OPAQUE : CELL_MIXED;
    }
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
}

void paint_selection(const struct damage *damage, struct stack *selection, uint32_t screen[HEIGHT][WIDTH])
{
    struct box boxes[TILES];
    assert_non_null(selection);
    for (int i = damage_list_tiles(damage, boxes); i-- > 0;) {
        uint32_t scratch[TILE_PIXELS];
        const uint32_t *pixels = compose_box(selection, boxes[i], isa_best(), scratch);
        for (int y = boxes[i].y0; y < boxes[i].y1; y++, pixels += TILE_SIZE)
            memcpy(&screen[y][boxes[i].x0], pixels, (size_t)box_width(boxes[i]) * sizeof *pixels);
    }
    free(selection);
}

void paint_damage(const struct damage *damage, const struct stack *stack, uint32_t screen[HEIGHT][WIDTH])
{
    paint_selection(damage,
                    damage_select_from(damage, stack, &(struct item_list){stack->items, stack->count}, 1),
                    screen);
}
