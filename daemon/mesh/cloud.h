/*
 * A large mesh of points is an octree. A leaf has the points themselves. Any other node has a coarser copy
 * of its children's: their average in each cell of a grid. A view draws either a node or its children.
 */
#pragma once

#include "mesh/cluster.h"

#define CLOUD_GROUP 8
#define CLOUD_STEPS 65535
#define CLOUD_CHILDREN 8
/* A normal's bytes go so far either side of this. */
#define CLOUD_NORMAL_STEPS 127
/* The radius, in cells, that covers a surface with one point near the middle of each. */
#define CLOUD_CELL_COVER 0.85F

/* A place counts steps from the node's low corner. A normal is two bytes, on an unfolded octahedron. */
struct cloud_group {
    uint32_t xy[CLOUD_GROUP], z_normal[CLOUD_GROUP]; /* the first in the low half */
    uint32_t colors[CLOUD_GROUP];                    /* 0xAARRGGBB, not premultiplied */
};

/* Lengths are in the mesh's units. */
struct cloud_node {
    float low[3], size[3];
    float cell;   /* of its grid; 0 in a leaf */
    float radius; /* of discs around its points that leave no holes */
    float reach;  /* the greatest radius in it or under it */
    uint16_t count, child_count;
    struct cloud_group *groups;
    struct cloud_node *children;
};

/* Never changes once its mesh has it. */
struct cloud {
    struct annex annex;
    struct cloud_node root;
    size_t count;
    bool has_normals; /* its own, or estimated ones if it has no colours */
};

/*
 * Makes a mesh of points that has a cloud and no wires. Each of its colours is `color_width` numbers, 3 or 4.
 * mesh_bounds leaves out far outliers. 0, -ENOMEM or the error of work_yield.
 */
int cloud_create_mesh(const struct mesh_arrays *arrays, int color_width, struct budget *budget,
                      struct work *work, struct mesh **mesh);

/* Or NULL. */
static inline const struct cloud *mesh_cloud(const struct mesh *mesh)
{
    return (const struct cloud *)atomic_load(&mesh->annexes[ANNEX_CLOUD]);
}
