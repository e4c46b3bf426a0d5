/* Boxes that are turned any way in view space, and how far they reach along other axes. */
#pragma once

#include "mesh/cluster.h"
#include "mesh/frame.h"

/* An instance's box, or a bough's. */
struct crate {
    struct vector centre, arms[3];
};

/* A box along three unit axes. It is empty while low > high. */
struct extent {
    struct vector axes[3];
    double low[3], high[3];
};

/* A slice of the view. */
struct frustum {
    struct halfspace sides[FRUSTUM_SIDES];
    struct vector corners[8];
};

static inline double crate_reach(const struct crate *crate, struct vector axis)
{
    return fabs(vector_dot(crate->arms[0], axis)) + fabs(vector_dot(crate->arms[1], axis)) +
           fabs(vector_dot(crate->arms[2], axis));
}

static inline struct crate crate_around(const struct placement *placement, const struct bounds *bounds)
{
    struct crate crate = {.centre = placement_apply(placement, vector_of_floats(bounds->centre))};
    for (int k = 0; k < 3; k++)
        crate.arms[k] = vector_scale(placement->columns[k], bounds->half[k]);
    return crate;
}

static inline struct extent extent_along(const struct vector axes[3])
{
    return (struct extent){
        {axes[0], axes[1], axes[2]}, {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void extent_widen(struct extent *extent, int axis, double low, double high)
{
    extent->low[axis] = low < extent->low[axis] ? low : extent->low[axis];
    extent->high[axis] = high > extent->high[axis] ? high : extent->high[axis];
}

static inline void extent_add_crate(struct extent *extent, const struct crate *crate)
{
    for (int k = 0; k < 3; k++) {
        double middle = vector_dot(crate->centre, extent->axes[k]);
        double reach = crate_reach(crate, extent->axes[k]);
        extent_widen(extent, k, middle - reach, middle + reach);
    }
}

/* How far one extent reaches beyond another with the same axes. */
static inline double extent_excess(const struct extent *one, const struct extent *other)
{
    double excess = 0;
    for (int k = 0; k < 3; k++) {
        excess = one->high[k] - other->high[k] > excess ? one->high[k] - other->high[k] : excess;
        excess = other->low[k] - one->low[k] > excess ? other->low[k] - one->low[k] : excess;
    }
    return excess;
}

struct frustum frustum_between(const struct frame *frame, double begin, double end);

/* Adds the part of the crate that is inside the frustum. */
void extent_add_visible(struct extent *extent, const struct crate *crate, const struct frustum *frustum);
