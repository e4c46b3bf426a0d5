/*
 * A snapshot of what a display shows at one moment: the visible sheets, lowest first, and the groups that
 * they form. It holds references and never changes, so workers can compose it while the tree moves on.
 */
#pragma once

#include "model/spot.h"
#include "render/warp.h"

/* A grid of pixels other than the display's. Nested transforms are multiplied, so spaces don't nest. */
struct stack_space {
    struct stack_space *next;
    uint64_t layer; /* as in an item's id */
    struct matrix to_display;
    struct box edges, limit;
    struct warp warp;
    int pictures;
};

enum item_kind {
    ITEM_SHEET,   /* `amount` is its opacity, up to 255 */
    ITEM_GROUP,   /* the same for its members as one */
    ITEM_MIX,     /* of the members before `split`, and of the others with `amount` as their share */
    ITEM_TINT,    /* its members, with `amount` as the share of `color` */
    ITEM_PICTURE, /* its members, which are in `space`, resampled as one so that no seams open between them */
    ITEM_RING,    /* see render/ornaments.h */
    ITEM_CURSOR,
};

/* The same for the same part of the same layer in every snapshot. Pictures have none. */
struct item_id {
    uint64_t layer;
    int part;
};

struct stack_item {
    enum item_kind kind;
    int members, split; /* counts of the items that follow, with their own members */
    uint32_t amount, color;
    struct box box; /* nothing shows outside it. A picture's is on the display, and any other in its space. */
    struct stack_space *space; /* NULL for the display's */

    struct sheet *sheet;
    int x, y;        /* of the sheet's origin */
    struct box clip; /* of the sheet */

    const struct owner *owner; /* only to tell users apart; NULL for the ring and the cursor */
    struct item_id id;
    uint64_t
        placed; /* differs if the layer or one above it in the tree may have changed its place in the order */
    int picture; /* which of its space's it is in */
};

struct stack {
    struct box display; /* its origin is 0, 0 */
    struct box screen;  /* where the screen lies on it */
    struct stack_space *spaces;
    bool weighed;    /* hidden items may be left out; see render/load.h */
    bool overloaded; /* and so are some of this user's that would show */
    uid_t overloader;
    int count;
    struct stack_item items[];
};

/* At a time on the timeline. These give NULL if there is no memory. */
struct stack *stack_create(const struct tree *tree, struct size display, struct box screen, int64_t time);
/* The screen as it is now, on a display of its own size. */
struct stack *stack_of_screen(const struct tree *tree);
/*
 * The items of one layer and its descendants, on the display of another stack. It is NULL too if they aren't
 * independent of the rest: within a transform, an opacity or a fade, or with the focus or a lifted layer.
 */
struct stack *stack_of_layer(const struct tree *tree, const struct layer *layer, const struct stack *like,
                             int64_t time);
/* An area of a relic's pixels, with the layer's size. Any thread may ask. */
struct stack *stack_of_relic(const struct layer *relic, struct size size, struct box area,
                             struct moment moment);
void stack_destroy(struct stack *stack);

/* Around where a box in a space has an effect on the display. */
static inline struct box space_reach(const struct stack_space *space, struct box box)
{
    return space ? box_intersect(warp_reach(&space->warp, box), space->limit) : box;
}
