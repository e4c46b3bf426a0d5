/* All that is kept, as it was at one moment. It is taken on the loop's thread, and any thread may save it. */
#pragma once

#include "model/layer.h"
#include "server/checkpoint/store.h"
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

struct snapshot;

/* NULL if there is no memory. */
struct snapshot *snapshot_create(const struct tree *tree, struct screen_state screen, int64_t seq);
/* Accepts NULL. */
void snapshot_destroy(struct snapshot *snapshot);

/* With DETAIL_PICTURES, assets and the objects of scenes are left out. After an error the store holds what it
 * did. */
int snapshot_save(const struct snapshot *snapshot, struct store *store, enum detail detail);
