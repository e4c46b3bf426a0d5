#include "render/stack.h"

#include <math.h>
#include <stdlib.h>

static struct box add_sheet(struct stack *stack, struct stack_item item, struct box bounds)
{
    const struct sheet *sheet = item.sheet;
    if (!sheet)
        return (struct box){0};
    struct box cells = {sheet->extent.x0 * TILE_SIZE, sheet->extent.y0 * TILE_SIZE,
                        min_int(sheet->extent.x1 * TILE_SIZE, sheet->width),
                        min_int(sheet->extent.y1 * TILE_SIZE, sheet->height)};
    item.box = box_intersect(box_move(cells, item.x, item.y), bounds);
    if (!box_empty(item.box)) {
        sheet_ref(item.sheet);
        stack->items[stack->count++] = item;
    }
    return item.box;
}

/* Gives a group its members. It isn't needed for none, nor for one that has no opacity of its own. */
static void close_group(struct stack *stack, int index, struct box box)
{
    struct stack_item *group = &stack->items[index];
    group->box = box;
    group->members = stack->count - index - 1;
    if (group->members == 0) {
        stack->count--;
    } else if (group->members == 1 && group[1].opacity == 255) {
        group[1].opacity = group->opacity;
        group[1].grouped = group->grouped;
        group[0] = group[1];
        stack->count--;
    }
}

/* `outer` is the parent's place, and nothing shows outside item.box. Returns the box around what was added.
 */
static struct box add_layer(struct stack *stack, const struct layer *layer, struct box outer,
                            struct stack_item item)
{
    const struct layer_state *state = &layer->now;
    uint32_t opacity = (uint32_t)lround(state->keys.opacity * 255);
    if (!state->exists || !state->keys.visible || !opacity)
        return (struct box){0};

    struct box place = layer_keys_place_within(&state->keys, outer);
    item.x = place.x0;
    item.y = place.y0;
    if (layer->placed > item.placed)
        item.placed = layer->placed;

    int group = stack->count;
    if (opacity < 255) {
        stack->items[stack->count++] =
            (struct stack_item){.opacity = opacity, .grouped = item.grouped, .scaling = item.scaling};
        item.grouped = true;
    }
    item.id = state->age * 2;
    item.sheet = state->scene_pixels;
    struct box box = add_sheet(stack, item, box_intersect(place, item.box));
    item.id++;
    item.sheet = state->pixels;
    box = box_union(box, add_sheet(stack, item, box_intersect(place, item.box)));

    const struct layer *child;
    list_each (child, &layer->children, link)
        box = box_union(box, add_layer(stack, child, place, item));
    if (opacity < 255)
        close_group(stack, group, box);
    return box;
}

static void add_top_layer(struct stack *stack, const struct layer *layer)
{
    struct size size = layer->now.made_for;
    struct box shown = size_fit(size, stack->screen), visible = box_intersect(shown, stack->display);
    if (box_width(shown) == size.width && box_height(shown) == size.height) {
        add_layer(stack, layer, shown, (struct stack_item){.box = visible, .opacity = 255});
        return;
    }

    /* Scaled as one picture, so that no seams open between its parts. */
    struct scaling scaling = {size, shown};
    struct box whole = {0, 0, size.width, size.height};
    int group = stack->count++;
    struct box box =
        add_layer(stack, layer, whole,
                  (struct stack_item){.box = whole, .opacity = 255, .grouped = true, .scaling = scaling});
    stack->items[group] = (struct stack_item){.box = box_intersect(scaling_reach(scaling, box), visible),
                                              .opacity = 255,
                                              .members = stack->count - group - 1,
                                              .scaling = scaling};
    for (bool unseen = box_empty(stack->items[group].box); unseen && stack->count > group;)
        sheet_unref(stack->items[--stack->count].sheet);
}

struct stack *stack_create(const struct tree *tree, struct size display, struct box screen)
{
    size_t most = 0;
    for (const struct layer *layer = NULL; (layer = tree_next(tree, layer));)
        most +=
            !!layer->now.pixels + !!layer->now.scene_pixels + (layer->now.keys.opacity < 1) + !layer->parent;
    struct stack *stack = malloc(sizeof *stack + most * sizeof *stack->items);
    if (!stack)
        return NULL;
    *stack = (struct stack){.display = {0, 0, display.width, display.height}, .screen = screen};

    const struct layer *layer;
    list_each (layer, &tree->roots, link)
        add_top_layer(stack, layer);
    return stack;
}

struct stack *stack_of_screen(const struct tree *tree)
{
    return stack_create(tree, (struct size){tree->width, tree->height},
                        (struct box){0, 0, tree->width, tree->height});
}

void stack_destroy(struct stack *stack)
{
    for (int i = 0; stack && i < stack->count; i++)
        sheet_unref(stack->items[i].sheet);
    free(stack);
}
