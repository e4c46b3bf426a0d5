/* Which triangles of a mesh meet at each edge. Vertices at one position are one, so seams don't count. */
#pragma once

#include "mesh/cluster.h"

/*
 * Edge k of a triangle runs from its corner k to the next. Its entry is one of these, or else twice the
 * number of its neighbour there, plus one if that runs the same way along it. Triangles are numbered
 * CLUSTER_TRIANGLES to a cluster. Where more than two meet, they go in pairs.
 */
#define HULL_BORDER UINT32_MAX
#define HULL_TAKEN (UINT32_MAX - 1) /* the neighbour's entry stands for both, or the edge has no length */

struct hull {
    struct annex annex;
    uint32_t *edges; /* three for each triangle */
};

/* Sees that a mesh of triangles has its hull. 0, -ENOMEM or the error of work_yield. */
int hull_make(const struct mesh *mesh, struct work *work);

static inline const struct hull *hull_of(const struct mesh *mesh)
{
    return (const struct hull *)mesh->annexes[ANNEX_HULL];
}
