/* Reads a checkpoint back into an empty tree, before the loop runs. What can't be read is left out. */
#pragma once

#include "base/pool.h"
#include "pixel/isa.h"
#include "server/checkpoint/assets.h"
#include "server/checkpoint/snapshot.h"

struct fonts;

struct restoring {
    const struct buffer *root; /* checked records */
    struct store *store;
    struct tree *tree;
    enum isa isa;
    enum detail detail;
    struct fonts *fonts;
    struct loaded_images images; /* empty before and after */
    uid_t uid;                   /* whose turn it is */
    int64_t render_time;         /* left of that turn */
    int64_t render_end;          /* of all turns */

    size_t layers_lost, pictures_lost, scenes_lost, assets_lost;
    bool out_of_memory, unsaved; /* that is why, for some of them */
};

/* Changes what the root has a valid value for, and raises `seq` to the root's. */
void restore_screen(const struct buffer *root, struct screen_state *screen, int64_t *seq);

/* For pool_run, with a struct restoring. The loop's thread waits meanwhile, and so lends it the tree. */
int restore_layers(void *data, struct work *work);
