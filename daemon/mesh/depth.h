/* Draws only the depths of a view. */
#pragma once

#include "mesh/view.h"

#define DEPTH_CELL 16

/* The least and the greatest depth in a square of DEPTH_CELL texels. */
struct depth_range {
    float low, high;
};

/*
 * The caller's rows, each with room for a multiple of DEPTH_CELL floats. They get the frame_depth behind
 * which a point is hidden: halfway between the two nearest surfaces, but only a few texels behind the first.
 * Where there is no surface it is minus infinity.
 */
struct depth_map {
    float *const *rows;
    struct depth_range *cells; /* row by row */
    int cell_columns;
};

/* The view must have one sample. Faces count from both sides. 0, -ENOMEM or the error of work_yield. */
int depth_render(const struct view *view, const struct depth_map *map, enum isa isa, struct budget *budget,
                 struct work *work);

static inline struct depth_range depth_range_join(struct depth_range a, struct depth_range b)
{
    return (struct depth_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}
