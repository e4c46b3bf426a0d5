/* Finds the vertices that share a position. */
#pragma once

#include "mesh/mesh.h"

/* Sets welded[i] to the first vertex at the position of vertex i. 0, -ENOMEM or the error of work_yield. */
int weld_positions(const float *positions, size_t count, uint32_t *welded, struct budget *budget,
                   struct work *work);
