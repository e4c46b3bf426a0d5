/* Finds the vertices that share a position. */
#pragma once

#include "mesh/mesh.h"

/* Sets welded[i] to the first vertex at the position of vertex i. 0, -ENOMEM or the error of work_yield. */
int weld_positions(const float *positions, size_t count, uint32_t *welded, struct budget *budget,
                   struct work *work);

/*
 * The same for the vertices of each cluster in turn, on a grid with `scale` steps to the unit, or exactly if
 * that is 0. The caller frees `welded`, even after an error.
 */
int weld_mesh(const struct mesh *mesh, double scale, uint32_t **welded, struct work *work);
