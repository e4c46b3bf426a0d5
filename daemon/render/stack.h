/*
 * A snapshot of what the screen shows: the visible sheets, lowest first, placed in screen pixels. It holds
 * references and never changes, so workers can compose it while the tree moves on.
 */
#pragma once

#include "model/layer.h"

struct stack_item {
    uint64_t id;     /* the same for the same sheet of the same layer in every snapshot */
    uint64_t placed; /* differs if the keys of the layer or one above it in the tree have changed */
    struct sheet *sheet;
    int x, y;       /* of the sheet's origin */
    struct box box; /* nothing shows outside it; never empty, and within the screen */
    uint32_t opacity;
    int members; /* an item without a sheet is a group: so many items follow, faded as one */
    bool grouped;
};

struct stack {
    struct box screen;
    int count;
    struct stack_item items[];
};

/* NULL if there is no memory. */
struct stack *stack_create(const struct tree *tree);
void stack_destroy(struct stack *stack);
