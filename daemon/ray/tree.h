/* A mesh's hierarchy, which all its instances share. It never changes, so any thread may read it. */
#pragma once

#include "mesh/cluster.h"
#include "ray/hierarchy.h"

#define LEAF_PAIRS 4
#define LEAF_TRIANGLES (2 * LEAF_PAIRS)

/*
 * Triangles i and i ^ LEAF_PAIRS are a pair. The corners of triangle i are tips[i], rims[i] and
 * rims[i ^ LEAF_PAIRS], in that order. A place that is not used has its tip on its rim, which no ray hits.
 */
struct leaf {
    float tips[3][LEAF_TRIANGLES], rims[3][LEAF_TRIANGLES]; /* by axis */
    uint32_t apexes[LEAF_TRIANGLES];                        /* see pairs.h */
};

/* Coordinates are the mesh's times `scale`, a power of two that keeps their products within a float. */
struct tree {
    struct fork *forks; /* NULL if there is no triangle */
    struct leaf *leaves;
    double scale;
    double centre[4], half[3], radius; /* of its box; the last is the greatest half */
};

/*
 * Gives a mesh's tree, which is on the mesh's budget and on loan from the shelf. If it has to be built,
 * `budget` has the memory for that. 0, -ENOMEM or the error of work_yield.
 */
int tree_obtain(const struct mesh *mesh, struct budget *budget, struct work *work, const struct tree **tree);
