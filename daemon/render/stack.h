/*
 * A snapshot of what a display shows: the visible sheets, lowest first, placed in its pixels. It holds
 * references and never changes, so workers can compose it while the tree moves on.
 */
#pragma once

#include "render/scaling.h"

struct stack_item {
    uint64_t id;     /* the same for the same sheet of the same layer in every snapshot */
    uint64_t placed; /* differs if the keys of the layer or one above it in the tree have changed */
    struct sheet *sheet;
    int x, y;       /* of the sheet's origin */
    struct box box; /* nothing shows outside it; never empty */
    uint32_t opacity;
    int members; /* an item without a sheet is a group: so many items follow, faded or scaled as one */
    bool grouped;
    /* Of the outermost group. If it is active, that group's members are placed in the picture it scales. */
    struct scaling scaling;
};

struct stack {
    struct box display; /* its origin is 0, 0 */
    struct box screen;  /* where the screen lies on it */
    int count;
    struct stack_item items[];
};

/* NULL if there is no memory. */
struct stack *stack_create(const struct tree *tree, struct size display, struct box screen);
/* The screen as it is, on a display of its own size. */
struct stack *stack_of_screen(const struct tree *tree);
void stack_destroy(struct stack *stack);
