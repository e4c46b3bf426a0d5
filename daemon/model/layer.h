/*
 * The tree of layers, as last committed. It belongs to the loop's thread, and changes only through a draft.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/list.h"
#include "base/ranking.h"
#include "base/spares.h"
#include "base/table.h"
#include "model/feedback.h"
#include "model/reel.h"
#include "model/scene.h"
#include "model/timeline.h"
#include "model/tween.h"
#include "pixel/sheet.h"

/* A user of the daemon: the unit of naming, quotas and CPU shares. */
struct owner {
    struct list link;
    uid_t uid;
    struct budget quota;  /* commands on their way, and the budget */
    struct budget budget; /* what stays: a little less than the quota, so that it can still be removed */
    struct account account;
    int connections;
    struct table layers; /* by path */
    struct table assets; /* by name */
    size_t node_count;   /* in committed scenes, and reserved by drafts */
    atomic_int relics;   /* see model/fade.h; any thread counts them */
};

struct size {
    int width, height;
};

struct measure {
    double value;
    bool percent; /* of the parent */
};

#define LAYER_MAX_SCALE 100

struct layer_keys {
    struct measure x, y, w, h;
    int z;
    double opacity;
    double scale, rotate; /* about the centre of what is drawn; degrees clockwise */
    bool visible, tap, modal;
    bool lifted;     /* modal, by an administrator's word; see model/lift.h */
    int64_t ttl;     /* nanoseconds, or 0 for no end */
    uint64_t keeper; /* with keep=off, the connection that it ends with; else 0 */
};

/* Checkpoints hold these numbers. */
enum tracked { TRACKED_X, TRACKED_Y, TRACKED_OPACITY, TRACKED_SCALE, TRACKED_ROTATE, TRACKED_COUNT };

struct key_track {
    struct measure from, to;
    struct tween tween;
};

/* See model/tracks.h. The sets have a bit for each key. */
struct tracks {
    uint8_t active;
    uint8_t waiting;   /* in a draft: they start with its commit */
    uint8_t following; /* of those, the ones that take over from a running track */
    bool spinner;      /* the rotation is a widget's own, and not one that a client asked for */
    struct key_track of[TRACKED_COUNT];
};

/* What fades: a layer's own picture, that with its children, or a removed layer. See model/fade.h. */
enum fade_scope { FADE_OWN, FADE_ALL, FADE_AWAY, FADE_SCOPES };

struct layer_state {
    bool exists;
    uint64_t age; /* unique, and greater for the younger */
    struct layer_keys keys;
    struct size
        made_for; /* a top-level layer lies in a screen of this size, which is scaled to fit the real one */
    struct scene *scene;
    struct sheet *scene_pixels;
    struct scene_moment scene_moment; /* that they show */
    int scene_passes;                 /* that were traced for them; 0 if they are the rasterizer's */
    struct scene_endings scene_endings;
    struct turning turning; /* of the scene's view; server/orbit.c changes it without a draft */
    struct reels *reels;    /* between the scene and the pixels */
    struct sheet *pixels;   /* above the scene's; of the layer's size when it was last drawn in */
    int64_t expires;        /* when its ttl runs out, or 0 */
    struct tracks tracks;
    struct fade *fades[FADE_SCOPES];
};

/* The notes of server/refiner.c on a layer's scene. */
struct refining {
    uint64_t ticket;    /* of the refinement that suits the present picture, or 0 */
    int64_t not_before; /* on the clock of now_ns */
    int setbacks;       /* for want of memory, since the picture last got better */
    int error;          /* why it was given up, or 0 */
    bool displaced;     /* it has lost its passes to another scene */
    size_t crowd;       /* the least of the owner's content with which it has failed, or 0 */
    unsigned changes;   /* by commands */
    uint64_t marks[2];  /* the tree's serial at two recent ones of those, the older first */
};

/* A layer that doesn't exist stays in the tree while a draft needs it. */
struct layer {
    struct owner *owner;
    struct layer *parent;
    struct list link; /* among its siblings, lowest first */
    struct list children;
    /* The same two lists as search trees. `ranking` is the root of the one that `rank` is in. */
    struct rank rank, **ranking, *child_ranking;
    struct list ghosts; /* removed children that are fading out, lowest first */
    struct layer_state now;
    uint64_t placed;       /* the tree's serial when its keys last changed */
    struct change *change; /* of the one draft that may be changing it */
    struct refining refining;
    int pins;
    uint32_t exposed; /* scratch for model/exposure.c */
    bool relic;       /* a copy for a fade, in no tree; `placed` tells it from all others */
    char path[];
};

struct tree {
    int width, height; /* the screen */
    struct list roots; /* of all owners, lowest first */
    struct rank *root_ranking;
    struct list ghosts;
    struct list owners;
    struct budget budget;
    struct spares spare_tiles;
    size_t owner_limit;
    uint64_t serial;
    uint64_t commits; /* of drafts that held anything */
    struct timeline timeline;
    int64_t next_end; /* no animation or ttl ends before this */
    struct feedback feedback;
};

void tree_init(struct tree *tree, size_t memory);
/* No draft may be open, and nothing may hold memory of an owner's budget but the tree. */
void tree_finish(struct tree *tree);

/* Made on first use, and kept until the tree ends. NULL if memory is refused. */
struct owner *tree_owner(struct tree *tree, uid_t uid);

/* Visits parents before children, lowest first. Start with NULL; the end is NULL too. */
struct layer *tree_next(const struct tree *tree, const struct layer *layer);
/* The same order within `top`, which comes first. */
struct layer *layer_next_within(const struct layer *top, const struct layer *layer);

struct layer_state layer_state_new(struct tree *tree);
void layer_state_ref_content(const struct layer_state *state);
void layer_state_drop_content(struct layer_state *state);

/* The largest box of a size's shape in the middle of another. */
struct box size_fit(struct size size, struct box within);

/* Whole pixels: the place and size that keys give within a parent. */
struct box layer_keys_place(const struct layer_keys *keys, struct size parent);
/* The same, in the coordinates that the parent's place is given in. */
struct box layer_keys_place_within(const struct layer_keys *keys, struct box parent);
struct box layer_place(const struct layer *layer);

/* The size that a layer has, or would have if it were made now, and that of the screen it is made for. */
struct size tree_size_of(const struct tree *tree, const struct owner *owner, const char *path,
                         struct size *screen);

/* Of two siblings. */
bool layer_lies_above(const struct layer *a, const struct layer *b);
/* Whether it is `top` or a descendant of that. Either may be NULL. */
bool layer_lies_within(const struct layer *layer, const struct layer *top);

/* For drafts. A new layer doesn't exist yet, and is dropped by layer_prune unless something needs it. */
struct layer *layer_create(struct tree *tree, struct owner *owner, struct layer *parent, const char *path);
void layer_restack(struct tree *tree, struct layer *layer);
/* Takes a childless layer out of the tree and frees its name. layer_prune still has to free the layer. */
void layer_detach(struct layer *layer);
void layer_prune(struct layer *layer);
