/* An order of a mesh's triangles in which each run of CLUSTER_TRIANGLES is compact in space. */
#pragma once

#include "mesh/mesh.h"

struct ordered {
    uint32_t centre[3]; /* the bits of floats that are not negative, which compare as they do */
    uint32_t triangle;
};

/*
 * Gives the caller an array with an entry for each triangle. `low` is the corner of the mesh's box.
 * 0, -ENOMEM or the error of work_yield.
 */
int order_triangles(const struct mesh_arrays *arrays, const float low[3], struct budget *budget,
                    struct work *work, struct ordered **order);
