#include "render/items.h"

#include <stdlib.h>

struct stack_space *items_add_space(struct items *items, const struct spot *spot, uint64_t layer)
{
    struct stack_space *space = malloc(sizeof *space);
    if (!space) {
        items->failed = true;
        return NULL;
    }
    *space =
        (struct stack_space){items->spaces, layer, spot->space.to_display, spot->space.edges, spot->limit};
    warp_init(&space->warp, &space->to_display, space->edges);
    return items->spaces = space;
}

int items_add(struct items *items, struct stack_item item)
{
    if (items->count == items->capacity && !items->failed) {
        int capacity = 2 * items->capacity + 64;
        struct stack_item *all = reallocarray(items->all, (size_t)capacity, sizeof *all);
        items->failed = !all;
        if (all) {
            items->all = all;
            items->capacity = capacity;
        }
    }
    if (items->failed)
        return 0;
    items->all[items->count] = item;
    return items->count++;
}

/* A group is in the space that all its members share, or else in the display's. */
static void surround(struct stack_item *group)
{
    const struct stack_item *first = group + 1, *end = first + group->members;
    group->space = first->space;
    for (const struct stack_item *member = first; member < end; member += 1 + member->members)
        if (member->space != group->space)
            group->space = NULL;
    for (const struct stack_item *member = first; member < end; member += 1 + member->members)
        group->box =
            box_union(group->box, group->space ? member->box : space_reach(member->space, member->box));
}

void items_close(struct items *items, int group)
{
    if (items->failed)
        return;
    struct stack_item *item = &items->all[group];
    item->members = items->count - group - 1;
    if (item->members == 0) {
        items->count--;
    } else if (item->kind == ITEM_GROUP && item->members == 1 && item[1].amount == 255) {
        item[1].amount = item->amount;
        item[0] = item[1];
        items->count--;
    } else {
        surround(item);
    }
}

/* Takes the items from the first on that are in its space. Returns how many those are. */
static int add_picture(struct stack *stack, const struct stack_item *items, int count)
{
    struct stack_space *space = items->space;
    struct box box = {0};
    int members = 0;
    for (; members < count && items[members].space == space; members += 1 + items[members].members)
        box = box_union(box, items[members].box);
    stack->items[stack->count++] = (struct stack_item){ITEM_PICTURE, members, .box = space_reach(space, box),
                                                       .space = space, .owner = items->owner};
    space->pictures++;
    for (int i = 0; i < members; i++) {
        stack->items[stack->count] = items[i];
        stack->items[stack->count++].picture = space->pictures;
    }
    return members;
}

/* Copies siblings, and gathers those that aren't in the display's space into pictures. */
static void add_siblings(struct stack *stack, const struct stack_item *items, int count)
{
    for (int i = 0; i < count;) {
        const struct stack_item *item = &items[i];
        if (item->space) {
            i += add_picture(stack, item, count - i);
            continue;
        }
        struct stack_item *copy = &stack->items[stack->count++];
        int first = stack->count;
        *copy = *item;
        add_siblings(stack, item + 1, item->split);
        copy->split = stack->count - first;
        add_siblings(stack, item + 1 + item->split, item->members - item->split);
        copy->members = stack->count - first;
        i += 1 + item->members;
    }
}

static void free_spaces(struct stack_space *space)
{
    while (space) {
        struct stack_space *next = space->next;
        free(space);
        space = next;
    }
}

struct stack *items_finish(struct items *items, struct box display, struct box screen)
{
    size_t most = (size_t)items->count * (items->spaces ? 2 : 1);
    struct stack *stack = items->failed ? NULL : malloc(sizeof *stack + most * sizeof *stack->items);
    if (stack) {
        *stack = (struct stack){display, screen, items->spaces};
        add_siblings(stack, items->all, items->count);
        for (int i = 0; i < items->count; i++)
            sheet_ref(items->all[i].sheet);
    } else {
        free_spaces(items->spaces);
    }
    free(items->all);
    return stack;
}

void stack_destroy(struct stack *stack)
{
    if (!stack)
        return;
    for (int i = 0; i < stack->count; i++)
        sheet_unref(stack->items[i].sheet);
    free_spaces(stack->spaces);
    free(stack);
}
