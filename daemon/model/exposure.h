/*
 * Whether scenes and reels can be seen at all: not if they are hidden, off the screen, or wholly behind one
 * large opaque picture. A no holds until the tree changes, since what is animated or fading counts as a yes.
 * On the loop's thread.
 */
#pragma once

#include "model/layer.h"

/* The first question surveys the whole tree for all later ones, so it must not change between them. */
struct exposure {
    struct tree *tree;
    bool surveyed;
};

/* The layer's own pixels may hide a scene too. */
bool scene_is_exposed(struct exposure *exposure, const struct layer *layer);
/* For the reel at one of its levels. */
bool reel_is_exposed(struct exposure *exposure, const struct layer *layer, int level);
