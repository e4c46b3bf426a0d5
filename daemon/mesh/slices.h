/* Long loops over a mesh's arrays, cut into slices that are short enough to yield between. */
#pragma once

#include <stddef.h>

#include "base/pool.h"

#define SLICE_LENGTH 4096
#define SLICE_CLUSTERS 16

static inline int slice_count(size_t length)
{
    return (int)((length + SLICE_LENGTH - 1) / SLICE_LENGTH);
}

static inline size_t slice_start(int slice)
{
    return (size_t)slice * SLICE_LENGTH;
}

static inline size_t slice_end(int slice, size_t length)
{
    return slice_start(slice + 1) < length ? slice_start(slice + 1) : length;
}

/* For a loop on one thread: work_yield at the end of each slice, else 0. */
static inline int slice_yield(struct work *work, size_t index)
{
    return index % SLICE_LENGTH == SLICE_LENGTH - 1 ? work_yield(work) : 0;
}

/* The same for a loop over clusters. */
static inline int cluster_yield(struct work *work, size_t cluster)
{
    return cluster % SLICE_CLUSTERS == SLICE_CLUSTERS - 1 ? work_yield(work) : 0;
}
