/* The extent of a mesh of triangles, from its clusters: a deformed one has no arrays to ask. */
#pragma once

#include "mesh/mesh.h"

/* Calls `visit` with each vertex, some of them more than once. */
void mesh_each_vertex(const struct mesh *mesh, void (*visit)(void *data, const float position[3]),
                      void *data);

/* The greatest dot product of `along` with a vertex. 0 or the error of work_yield. */
int mesh_reach(const struct mesh *mesh, const double along[3], struct work *work, double *reach);

/* The box around one of `count` runs of neighbouring vertices. False if that one is empty. */
bool mesh_part_bounds(const struct mesh *mesh, size_t part, size_t count, float low[3], float high[3]);

/* The box around the clusters from `first` up to `end`, without the mesh's origin. */
void mesh_bound_clusters(const struct mesh *mesh, size_t first, size_t end, float low[3], float high[3]);
