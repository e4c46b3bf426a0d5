/* Normals for a mesh that has none. */
#pragma once

#include "mesh/mesh.h"

/*
 * Gives the caller an array of x, y, z for each corner of each triangle: the mean, weighted by angle, of the
 * faces that meet at that position without a crease. 0, -ENOMEM or the error of work_yield.
 */
int normals_average(const struct mesh_arrays *arrays, struct budget *budget, struct work *work,
                    int16_t **normals);
