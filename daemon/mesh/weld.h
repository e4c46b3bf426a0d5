/* Finds the vertices that share a position. */
#pragma once

#include "mesh/mesh.h"

/* For hash tables whose results don't depend on it, so that no file can be made to collide in them. */
static inline uint64_t weld_seed(void)
{
    return (uint64_t)now_ns() * 0x9e3779b97f4a7c15;
}

/* Where to look first for an edge. Its key has one vertex in each half. */
static inline size_t weld_edge_slot(uint64_t key, uint64_t seed, size_t slot_count)
{
    uint64_t hash = (key ^ seed) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return (hash >> 32) * slot_count >> 32;
}

/* Sets welded[i] to the first vertex at the position of vertex i. 0, -ENOMEM or the error of work_yield. */
int weld_positions(const float *positions, size_t count, uint32_t *welded, struct budget *budget,
                   struct work *work);

/*
 * The same for the vertices of each cluster in turn, on a grid with `scale` steps to the unit, or exactly if
 * that is 0. The caller frees `welded`, even after an error.
 */
int weld_mesh(const struct mesh *mesh, double scale, uint32_t **welded, struct work *work);
