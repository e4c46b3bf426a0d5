/*
 * The order in which layers are seen. It is the tree's, except that an administrator's modal layer is lifted
 * above other users' layers, and with it all that its owner has above it. So the tree is gone through in two
 * passes, the second for what is lifted. On the loop's thread.
 */
#pragma once

#include "model/spot.h"

#define LIFT_MAX_OWNERS 32

struct lift {
    const struct layer *modals[LIFT_MAX_OWNERS]; /* the lowest of each owner that has one */
    bool passed[LIFT_MAX_OWNERS];
    bool in_old_picture; /* past a modal layer in what a page fades from, which holds the old dialog */
    int count;
    int pass; /* counted from 1 */
};

void lift_init(struct lift *lift, const struct tree *tree, int64_t time);
/* Begins a pass, or gives false after the last. */
bool lift_next_pass(struct lift *lift);
/* Whether a layer's own content belongs to this pass. Ask it of every shown layer, in the tree's order. */
bool lift_takes(struct lift *lift, const struct layer *layer);

/* Visits the layers that are shown on the screen, but not ghosts, from the lowest that is seen to the top. */
void lift_walk(const struct tree *tree, int64_t time, void (*visit)(void *data, const struct spot *spot),
               void *data);
