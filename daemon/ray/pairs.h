/* Two triangles that share an edge take four vertices instead of six, and one box. */
#pragma once

#include "mesh/cluster.h"

/* Each is an apex: four times the number of a triangle in its mesh, plus the corner opposite the edge. */
struct pair {
    uint32_t first, second; /* the same for a triangle that is alone */
};

/* Gives how many pairs a cluster makes, and raises `reach` to their largest coordinate. Triangles that are
 * not finite are left out. */
int pairs_find(const struct mesh *mesh, size_t cluster, struct pair pairs[CLUSTER_TRIANGLES], float *reach);

static inline const struct cluster *apex_cluster(const struct mesh *mesh, uint32_t apex)
{
    return &mesh->clusters[apex / 4 / CLUSTER_TRIANGLES];
}

static inline int apex_triangle(uint32_t apex)
{
    return (int)(apex / 4 % CLUSTER_TRIANGLES);
}

/* The corner that is so many steps on from the apex. */
static inline int apex_corner(uint32_t apex, int steps)
{
    int corner = (int)(apex % 4) + steps;
    return corner < 3 ? corner : corner - 3;
}
