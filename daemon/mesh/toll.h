/* Counts what is in view before any of it is drawn, so that a frame past the limits costs next to nothing. */
#pragma once

#include "mesh/frame.h"

/*
 * A quick look, which is false for all but huge scenes: whether toll_triangles could fail for so many views.
 */
bool toll_is_due(const struct view *view, size_t view_count);

/* How many triangles it has. */
uint64_t toll_of_mesh(const struct mesh *mesh);

/* These return 0, an excess or the error of work_yield. The first adds to `total`. */
int toll_triangles(const struct frame *frame, uint64_t *total, struct work *work);
/* The instances that have strokes must have their wires. `total` is what clouds have taken. */
int toll_lines(const struct frame *frame, uint64_t total, struct work *work);
