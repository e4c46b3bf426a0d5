/* The reels' part in painting a change. Errors are those of paint_draft. */
#pragma once

#include "server/paint.h"
#include "server/reel_recipe.h"

/* For a mark that reel_recipe_suits. Gives REEL_STILL if it is to be drawn like any other after all. */
int reel_paint_add(struct change *change, const struct mark *mark, const struct painting *painting,
                   struct work *work);

/* Before and after other shapes are drawn over the change's pixels. The first may replace those. */
int reel_paint_prepare(struct change *change, const struct shapes *shapes, enum isa isa, struct work *work);
int reel_paint_tidy(struct change *change, const struct shapes *shapes, struct work *work);
