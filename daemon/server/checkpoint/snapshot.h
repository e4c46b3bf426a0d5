/* All that is kept, as it was at one moment. It is taken on the loop's thread, and any thread may save it. */
#pragma once

#include "model/layer.h"
#include "server/checkpoint/store.h"
#include "server/checkpoint/timing.h"
#include "server/idle_memory.h"

/* What is kept besides layers. */
struct screen_state {
    struct size size;
    bool power;
    double brightness; /* negative if it was never set, which leaves a backlight as it is */
    bool drawn;        /* the displays are ours to paint, even if only black */
    struct idle_memory idle;
};

/* How much is saved or restored. */
enum detail { DETAIL_ALL, DETAIL_PICTURES, DETAIL_NONE };

/* The value of TAG_UNSAVED: how much of a user's was left out. */
struct unsaved {
    uint32_t uid, layers, assets;
};

/* One user's part in a snapshot. */
struct holding {
    uid_t uid;
    bool admin;
    size_t memory;
    enum detail detail;        /* to save; DETAIL_PICTURES leaves out assets and the objects of scenes */
    int error;                 /* why that is not all */
    struct kept_layer *layers; /* parents before their children */
    struct kept_asset *assets;
};

struct snapshot {
    struct screen_state screen;
    int64_t seq;
    struct timeline_record timeline;
    struct arena arena;
    size_t count;
    /* In the order of their claim to room, on saving and on restoring: administrators, and then the modest.
     */
    struct holding holdings[];
};

/* With all users at DETAIL_ALL. NULL if there is no memory. */
struct snapshot *snapshot_create(const struct tree *tree, struct screen_state screen, int64_t seq);
/* Accepts NULL. */
void snapshot_destroy(struct snapshot *snapshot);

/*
 * After an error the store holds what it did, and `blamed` is the holding that was being written, or else the
 * last that was; NULL if none was.
 */
int snapshot_save(struct snapshot *snapshot, struct store *store, struct holding **blamed);
