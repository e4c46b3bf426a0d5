/* A bounding hierarchy over boxes, split by the surface area heuristic. */
#pragma once

#include "base/budget.h"
#include "base/pool.h"

#define FORK_WIDTH 8
#define FORK_LEAF 0x80000000U
/* No leaf has more forks above it, whatever the boxes. */
#define HIERARCHY_DEPTH 64
#define HIERARCHY_ITEMS (1 << 24)
#define HIERARCHY_REACH 0x1p62 /* of a coordinate */
/*
 * Boxes are grown by this share of their largest coordinate, and rays by the same of their origin's. That
 * is more than all the rounding in a box test and a triangle test, so no box turns away a ray that would hit.
 */
#define HIERARCHY_SLACK 0x1p-20F

/* A child is a fork's offset in bytes, or FORK_LEAF plus a leaf's number. Unused ones have inverted boxes. */
struct fork {
    float planes[3][2][FORK_WIDTH]; /* by axis, low and high */
    uint32_t children[FORK_WIDTH];
};

/* The names are the caller's. */
struct item {
    float low[3];
    uint32_t name;
    float high[3];
    uint32_t second_name;
};

/* The caller frees both arrays. */
struct hierarchy {
    struct fork *forks; /* the root first */
    uint32_t *starts;   /* leaf i has the items from starts[i] up to starts[i + 1] */
    uint32_t fork_count, leaf_count;
    float low[3], high[3];
};

/*
 * Reorders the items, of which there is at least one. `leaf_size` is a power of two. The forks come from
 * `lasting`, and all else from `budget`. The thread count changes nothing. 0, -ENOMEM or the error of
 * work_yield.
 */
int hierarchy_build(struct item *items, uint32_t count, uint32_t leaf_size, struct budget *lasting,
                    struct budget *budget, struct work *work, struct hierarchy *hierarchy);
