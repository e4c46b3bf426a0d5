/*
 * Spares frames the walk through thousands of still layers. While the tree stays as it is and only a few
 * layers move, a snapshot is kept, and just their items are made again. It belongs to the loop's thread.
 */
#pragma once

#include "render/damage.h"
#include "render/movers.h"

#define MAX_PATCHES 16

struct patch {
    const struct layer *layer;
    int first;                /* in the snapshot, where the items of `then` are */
    struct stack *then, *now; /* the latter is NULL until the first advance */
};

/* Zeroed, it has none, and the snapshot stands as it is. */
struct patches {
    struct patch all[MAX_PATCHES]; /* lowest first */
    int count;
};

/* For a snapshot that was just made at that time. It finds none unless they can stand for all that moves. */
void patches_find(struct patches *patches, const struct stack *stack, const struct tree *tree,
                  const struct movers *movers, int64_t time);

/* Only while the tree is unchanged. If it gives false, a new snapshot is needed. */
bool patches_advance(struct patches *patches, const struct tree *tree, int64_t time, struct damage *damage);

/* As damage_select_from, for the snapshot with its patches. */
struct stack *patches_select(const struct patches *patches, const struct stack *stack,
                             const struct damage *damage);

/* Goes back to the plain snapshot. `damage` may be NULL. */
void patches_drop(struct patches *patches, struct damage *damage);
