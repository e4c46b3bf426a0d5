/* Which layer a person is looking at. */
#pragma once

#include "model/layer.h"

/* The highest layer that shows a pixel at this place on the screen, or NULL. */
struct layer *hit_layer_at(const struct tree *tree, int x, int y);

/* The highest visible layer that has been drawn in, or NULL. */
struct layer *hit_top_layer(const struct tree *tree);
