/* Whether a layer's scene can be seen at all. On the loop's thread. */
#pragma once

#include "model/layer.h"

/*
 * False if it is hidden, off the screen, or wholly behind one opaque picture. The answer holds until the next
 * commit: whatever is animated or fading counts in favour of the scene.
 */
bool scene_is_exposed(const struct tree *tree, const struct layer *layer);
