/* Whether a layer's scene can be seen at all. On the loop's thread. */
#pragma once

#include "model/layer.h"

/* False if it is hidden, off the screen, or wholly behind one opaque picture. */
bool scene_is_exposed(const struct tree *tree, const struct layer *layer);
