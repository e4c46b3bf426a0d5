/* The points of one node of a cloud, unpacked. */
#pragma once

#include "mesh/cloud.h"

#define CLOUD_LEAF_POINTS 384

struct cloud_point {
    float at[3];     /* from the node's low corner, where its longest side is 1 */
    float normal[3]; /* of any length, and to either side */
    float color[4];  /* from 0 to 255 */
};

static inline float cloud_node_side(const struct cloud_node *node)
{
    float side = node->size[0] > node->size[1] ? node->size[0] : node->size[1];
    return side > node->size[2] ? side : node->size[2];
}

/* Gives a node, which has its box, these points. 0 or -ENOMEM. */
int cloud_pack(struct cloud_node *node, const struct cloud_point *points, int count, struct budget *budget);
/* One of a node's points: its place in the mesh, and a normal that is not zero. Returns the colour. */
uint32_t cloud_unpack(const struct cloud_node *node, int index, double position[3], float normal[3]);

/*
 * Keeps one of the points in each place, up to CLOUD_LEAF_POINTS. `lost` counts those that only nearly met.
 */
int cloud_drop_doubles(struct cloud_point *points, int count, int *lost);
/* Gives the average of the children's points in each cell, for the caller to free; or NULL. Sets the cell. */
struct cloud_point *cloud_thin(struct cloud_node *node, int *count, struct budget *budget);

/* The radius of discs that close the gaps between the points, or 0 if they are too few to tell. */
float cloud_measure_gaps(const struct cloud_point *points, int count);
/* Sets each normal to that of the plane which fits the points nearby. */
void cloud_estimate_normals(struct cloud_point *points, int count);
