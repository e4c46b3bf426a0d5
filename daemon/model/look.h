/* How a layer looks at one moment of the timeline. It follows from the layer's state and that time alone. */
#pragma once

#include "model/layer.h"

/* Its keys, with its animations applied. */
struct layer_keys look_keys(const struct layer_state *state, struct size parent, int64_t time);

/* One of the sheets that a layer shows. It is lent, until the state changes. */
struct look_sheet {
    struct sheet *sheet;
    int slot;        /* below LOOK_MAX_SHEETS, and the same for the same part from one moment to the next */
    int x, y;        /* of its origin, in the layer's pixels */
    struct box clip; /* nothing of it shows outside this, in the layer's pixels */
    bool fills_clip; /* its pixels come and go, so all of the clip counts as drawn */
};

#define LOOK_MAX_SHEETS 64

/* A layer's own content, lowest first. Returns how many there are. */
int look_sheets(const struct layer_state *state, int64_t time, struct look_sheet sheets[LOOK_MAX_SHEETS]);
