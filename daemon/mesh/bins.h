/* Culls instances and clusters, and lists for each square of the screen the clusters that may touch it. */
#pragma once

#include "mesh/frame.h"

struct visit {
    uint32_t instance, cluster;
    uint16_t x0, y0, x1, y1; /* the pixels of the view that it may touch */
    float depth;             /* no part of it is nearer */
    float distance;          /* of its middle, along z; above 0 */
};

/* The clusters of one stretch that survive culling. */
struct survivors {
    struct visit *items;
    size_t count, capacity;
    uint64_t pixels; /* in their boxes */
};

/* A stretch of the scene, binned by one thread. */
struct stretch {
    struct visit first;
    uint64_t length;            /* in clusters */
    struct survivors survivors; /* until they are sorted */
    struct visit *visits;
    size_t *starts; /* for each bin and one more, an index into visits; NULL if there are none */
};

/* Going through the stretches in turn gives a bin's visits in the scene's order, however it was divided. */
struct bins {
    const struct frame *frame;
    struct budget *budget;
    struct stretch *stretches;
    int stretch_count;

    const struct lines *lines;     /* set by view_render */
    const struct sprites *sprites; /* likewise */
};

/* 0, -ENOMEM, an excess or the error of work_yield. bins_finish is needed either way. */
int bins_init(struct bins *bins, const struct frame *frame, struct budget *budget, struct work *work);
void bins_finish(struct bins *bins);

/* Fills in where a box is in the view. False if it is outside. */
bool bins_locate(const struct frame *frame, const struct placement *placement, const struct bounds *bounds,
                 struct visit *visit);

static inline size_t stretch_visit_count(const struct stretch *stretch, int bin)
{
    return stretch->starts ? stretch->starts[bin + 1] - stretch->starts[bin] : 0;
}

static inline bool bins_touch(const struct bins *bins, int bin)
{
    for (int i = 0; i < bins->stretch_count; i++)
        if (stretch_visit_count(&bins->stretches[i], bin))
            return true;
    return false;
}
