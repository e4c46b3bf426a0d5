/* Draws only the depths of a view. */
#pragma once

#include "mesh/view.h"

#define DEPTH_PADDING 16

/*
 * The caller's rows, each with room for a multiple of DEPTH_PADDING floats. They get the frame_depth behind
 * which a point is hidden: halfway between the two nearest surfaces, but only a few texels behind the first.
 * Where there is no surface it is minus infinity.
 */
struct depth_map {
    float *const *rows;
};

/* The view must have one sample. Faces count from both sides. 0, -ENOMEM or the error of work_yield. */
int depth_render(const struct view *view, const struct depth_map *map, enum isa isa, struct budget *budget,
                 struct work *work);
