/* Draws only the depths of a view. */
#pragma once

#include "mesh/view.h"

/*
 * The caller's arrays of the view's size, any of which may be NULL. They get values of frame_depth: those of
 * the nearest surface, of the next, and halfway between the two. A missing surface is at the far plane.
 */
struct depth_map {
    float *nearest, *second, *midpoint;
    size_t stride; /* in floats */
};

/* The view must have one sample. Faces count from both sides. 0, -ENOMEM or the error of work_yield. */
int depth_render(const struct view *view, const struct depth_map *map, enum isa isa, struct budget *budget,
                 struct work *work);
