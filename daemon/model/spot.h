/*
 * Where a layer lies at one moment. Composition, hit testing and exposure all place layers through this, so
 * they agree. It only reads, on the loop's thread, or on any for a relic.
 */
#pragma once

#include "draw/matrix.h"
#include "model/look.h"

/* Two times on the timeline, which differ only within the old picture of a cross-fade. */
struct moment {
    int64_t looks, fades;
};

/*
 * A grid of pixels. A layer that is scaled or turned has its own, and shares it with its plain descendants.
 */
struct space {
    struct matrix to_display;
    const struct layer *layer; /* whose it is; NULL for the display's */
    struct box edges; /* of the screen that a top-level layer was made for, in its space; else empty */
};

struct spot {
    const struct layer *layer;
    struct moment moment;
    struct size size;
    int x, y; /* of the layer's origin, in its space */
    struct space space;
    struct box limit; /* nothing of it shows outside this, on the display */
    double opacity;   /* its own */
    bool opaque;      /* neither it nor a parent is translucent */
    bool settled;     /* neither it nor a parent is fading */
};

/* The parent of a top-level layer, on a display where the screen lies at `screen`. */
struct spot spot_of_screen(const struct layer *root, struct box display, struct box screen, int64_t time);
/* These give false if the layer is hidden, wholly transparent or scaled to nothing. */
bool spot_of_child(const struct spot *parent, const struct layer *child, struct spot *spot);
bool spot_of_layer(const struct tree *tree, const struct layer *layer, int64_t time, struct spot *spot);

/* Whether its space is too much reduced for any sheet in it to leave a trace. */
bool spot_vanishes(const struct spot *spot);

/* The whole pixels around the image of a box. They stay within 2^30 of the origin. */
struct box box_transform(const struct matrix *matrix, struct box box);

/* In the layer's pixels: what may show of one of its sheets, and within that, what counts as drawn. */
struct box spot_sheet_clip(struct size layer, const struct look_sheet *sheet);
struct box spot_sheet_drawn(const struct layer_state *state, struct size layer,
                            const struct look_sheet *sheet);

/*
 * Around what a layer and its children have drawn, in its pixels; it pivots on the centre. So that this holds
 * still, children count as if they weren't turned, and scenes, tickers and the like with their whole box.
 */
struct rect spot_drawn(const struct layer *layer, struct size size, struct moment moment);
/* Around the same as it lies on the display, without pictures that are fading out. It may be empty. */
struct box spot_bounds(const struct spot *spot);

/* Goes through the layers that exist and the ghosts that haven't faded yet, lowest first. */
struct siblings {
    const struct list *layers, *ghosts, *layer, *ghost;
    int64_t time;
};
struct siblings siblings_on(const struct tree *tree, int64_t time);
struct siblings siblings_in(const struct layer *parent, int64_t time);
/* NULL at the end. */
const struct layer *siblings_next(struct siblings *siblings);
