/* The part of a display that must be painted again: one box within each 64x64 tile. */
#pragma once

#include "render/survey.h"

struct damage {
    struct box bounds;
    int columns, rows;
    struct box *boxes; /* row by row; empty where the tile is intact */
    bool any;
    int64_t effort; /* of the difference being added */
};

/* 0 or -ENOMEM. damage_finish accepts a zeroed one. */
int damage_init(struct damage *damage, struct box bounds);
void damage_finish(struct damage *damage);

void damage_clear(struct damage *damage);
void damage_add(struct damage *damage, struct box box);
/* Both have the same bounds. */
void damage_add_all(struct damage *damage, const struct damage *more);
/* Adds wherever two snapshots may compose differently. */
void damage_add_difference(struct damage *damage, const struct stack *before, const struct stack *after);

/*
 * A copy with only the items that reach into the box, so that no tile has to look at the others. It holds
 * no references: release it with free, before the original. NULL if there is no memory.
 */
struct stack *damage_select_box(struct box box, const struct stack *stack);
/* The same for the damage, from lists that stand for the stack's items. */
struct stack *damage_select_from(const struct damage *damage, const struct stack *stack,
                                 const struct item_list *lists, int count);

/* Both return a count, and need room for a box per tile. The second joins neighbours in a row. */
int damage_list_tiles(const struct damage *damage, struct box *boxes);
int damage_list_runs(const struct damage *damage, struct box *boxes);
