/*
 * The layers that move by themselves and may be seen doing so. They are found once after each change of the
 * tree, so that no frame in between looks at the others. It belongs to the loop's thread.
 */
#pragma once

#include "model/layer.h"

/* Zeroed, it has none. */
struct movers {
    const struct layer **layers;
    size_t count, capacity;
    int64_t fades_end; /* of the last fade that may be seen */
};

/* They hold until the tree changes or the timeline jumps. 0 or -ENOMEM. */
int movers_find(struct movers *movers, const struct tree *tree);
void movers_finish(struct movers *movers);

/* The earliest of their schedule_next_change, or `time` during a fade. */
int64_t movers_next_change(const struct movers *movers, int64_t time);
