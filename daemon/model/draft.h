/*
 * Changes to one owner's layers and assets that show all at once or not at all. A draft is written on the
 * loop's thread, then workers fill in the pixels of its changes, then the loop's thread commits it, which
 * cannot fail.
 *
 * Several drafts may be open, if no two change the same layer or asset and none removes or resizes a layer
 * above one that another uses. After an error a draft can only be discarded.
 */
#pragma once

#include "model/layer.h"

struct asset;
struct body;
struct command;
struct image;
struct pushed;

/* Something still to be drawn, at the size the layer had at the time. */
struct mark {
    const struct command *command;
    const struct pushed *pushed;
    struct image *image, *fill, *stroke; /* lent; as in struct shape */
    struct size size;
};

struct change {
    struct draft *draft;
    struct layer *layer;
    struct layer_state state;
    struct size size, screen; /* set by draft_close; the latter is what the layer was made for */
    bool scene_changed;
    bool drawn, ttl_given; /* by a client; each starts a ttl again */
    struct mark *marks;    /* to draw over state.pixels */
    size_t mark_count, mark_capacity;
    struct body **edits; /* referenced: those of its scene that a worker has yet to fill in, oldest first */
    size_t edit_count, edit_capacity;
    struct fade *fades[FADE_SCOPES]; /* that start with the commit */
    bool cleared;
};

struct draft {
    struct tree *tree;
    struct owner *owner;
    struct budget *scratch; /* for its own records: the owner's quota, unless another user writes it */
    struct change **changes;
    size_t change_count, change_capacity;
    struct layer **pinned;
    size_t pin_count, pin_capacity;
    size_t layers_removed;
    bool reset;           /* it removes all of the owner's, even what is fading out */
    struct asset *assets; /* those it changes */
    size_t assets_removed;
    size_t nodes_before, nodes_after; /* in the scenes it changes */
    size_t nodes_reserved;
    int64_t time, wall_lead; /* when it was closed: the timeline, and the time of day less that */
    int64_t start;           /* see schedule_fix_start; 0 until then */
};

void draft_init(struct draft *draft, struct tree *tree, struct owner *owner);

/* The layer, if it exists as far as this draft is concerned, and its state and size in the draft. */
struct layer *draft_find(const struct draft *draft, const char *path);
const struct layer_state *draft_state(const struct draft *draft, const struct layer *layer);
struct size draft_size(const struct draft *draft, const struct layer *layer);
bool draft_has_scene(const struct draft *draft, const char *path);

/*
 * These make the layer and its parents if need be; draft_ensure leaves it free for other drafts to change.
 * Errors: -ENOMEM, -EMLINK past the limit on layers, -ELOOP past that on nesting, -ENAMETOOLONG.
 */
int draft_ensure(struct draft *draft, const char *path);
int draft_open(struct draft *draft, const char *path, struct change **change);

/* These give 0 or -ENOMEM. */
int draft_set_keys(struct change *change, const struct layer_keys *keys);
int draft_mark(struct change *change, const struct mark *mark);
int draft_remove(struct draft *draft, struct layer *layer);
/* Drops pixels, scene and children. A top-level layer is then made for the screen as it is now. */
int draft_clear(struct change *change);
void draft_drop_pixels(struct change *change);

/*
 * Makes the layer a scene and gives the scene to change, or NULL if memory is refused. Afterwards, report the
 * node counts to draft_count_nodes, which gives -EDQUOT past the owner's limit.
 */
struct scene *draft_scene(struct change *change);
/* Adds to the change's `edits`. 0 or -ENOMEM. */
int draft_note_edit(struct change *change, struct body *body);
int draft_count_nodes(struct draft *draft, size_t before, size_t after);

/* Ends the writing. Returns whether there is anything for workers to do. */
bool draft_close(struct draft *draft);

/* Both leave the draft empty, and ready for use again. Commit returns whether the tree may look different. */
bool draft_commit(struct draft *draft);
void draft_discard(struct draft *draft);
