/* ttl=: emptying a layer that nobody has drawn in for a while. On the loop's thread. */
#pragma once

#include "model/draft.h"

/* Starts the time again for a change that set ttl=, and for one that drew and all the layers above it. */
void lifetime_commit(struct change *change, int64_t time);

/*
 * Empties a layer, even beside open drafts, and needs no memory. A child that a draft uses stays, empty, as
 * if that draft had made it. False if a draft is drawing there: ask again when that has ended.
 */
bool lifetime_expire(struct tree *tree, struct layer *layer);
