/* Changes to the reels of a layer in a draft, on a worker. Errors are -ENOMEM and those of work_yield. */
#pragma once

#include "model/layer.h"

struct reel_editing {
    struct layer_state *state;
    struct size size; /* of the layer */
    struct budget *budget;
    struct work *work;
};

/* Puts a reel above all that is drawn. Takes over the reference, unless it fails; -ENOSPC past the limit. */
int reel_levels_add(const struct reel_editing *editing, struct reel *reel);
/* Removes a reel, and keeps what was drawn below it. */
int reel_levels_drop(const struct reel_editing *editing, int index);
/* Removes those that opaque drawing hides. */
int reel_levels_drop_hidden(const struct reel_editing *editing);

/* Brings all drawing that lies below no reel up into the layer's pixels, which doesn't change its looks. */
int reel_levels_gather(const struct reel_editing *editing);

/* Lays a sheet, which stays the caller's, under the layer's pixels. */
int reel_levels_underlay(const struct reel_editing *editing, struct sheet *sheet);

/* Whether each pixel of the box is opaque in one of the sheets, which may be NULL. */
bool reel_levels_hide(struct sheet *const *sheets, int count, struct box box);
