/*
 * Whether something of a layer can be seen at all: not if it is hidden, off the screen, or wholly behind one
 * opaque picture. A no holds until the tree changes, since what is animated or fading counts as a yes. On the
 * loop's thread.
 */
#pragma once

#include "model/layer.h"

/* For a box of the layer's own pixels, whatever is drawn there. */
bool part_is_exposed(const struct tree *tree, const struct layer *layer, struct box part);
/* Its own pixels may hide a scene too. */
bool scene_is_exposed(const struct tree *tree, const struct layer *layer);
