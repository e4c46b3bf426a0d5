/* The items of a stack while it is being made. After memory was refused, the calls do nothing. */
#pragma once

#include "render/stack.h"

/* Zeroed, it is empty. */
struct items {
    struct stack_item *all;
    int count, capacity;
    struct stack_space *spaces;
    bool failed;
};

/* NULL if memory is refused. */
struct stack_space *items_add_space(struct items *items, const struct spot *spot, uint64_t layer);

/* Returns its index. An item's sheet is only lent, until items_finish. */
int items_add(struct items *items, struct stack_item item);
/* Makes all that was added after a group its members. It is taken out again if it isn't needed. */
void items_close(struct items *items, int group);

/* Frees the items, and gives the stack that they make, or NULL. */
struct stack *items_finish(struct items *items, struct box display, struct box screen);
