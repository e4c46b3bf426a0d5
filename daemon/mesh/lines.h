/* Lists for each bin the strokes that may touch it. */
#pragma once

#include "mesh/cloud_view.h"
#include "mesh/stroke.h"

/* A bin's list is a series of runs: a heading, then as much of each stroke as its kind has. */
union line_unit {
    struct {
        uint32_t instance, count;
    } heading;
    struct tip tip;
};

struct line_list {
    union line_unit *units;
    size_t count, capacity, heading; /* the index of the last one */
};

/* Going through the parts in turn gives a bin's strokes in the scene's order, however it was divided. */
struct lines {
    const struct frame *frame;
    struct budget *budget;
    uint64_t wire_count;
    int part_count, bin_count;
    struct line_list *lists; /* for each part, one for each bin; one thread fills a part */
    struct clouds clouds;    /* which need no lists */
};

/* 0, -ENOMEM, an excess or the error of work_yield. lines_finish is needed either way. */
int lines_init(struct lines *lines, const struct frame *frame, struct budget *budget, struct work *work);
void lines_finish(struct lines *lines, struct work *work);

bool lines_touch(const struct lines *lines, int bin);

static inline struct line_list *lines_list(const struct lines *lines, int part, int bin)
{
    return &lines->lists[(size_t)part * lines->bin_count + bin];
}

static inline size_t line_unit_count(const struct instance *instance)
{
    if (stroke_is_edge(instance))
        return sizeof(struct stroke) / sizeof(union line_unit);
    return instance->mesh->topology == TOPOLOGY_POINTS ? 1 : 2;
}
