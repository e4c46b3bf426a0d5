/* A copy of a mesh with its vertices morphed and skinned. It keeps the original's clusters and triangles. */
#pragma once

#include "mesh/mesh.h"

/* A joint's matrix, by columns of x, y, z and 0. */
struct skin_matrix {
    float columns[4][4];
};

/* Three offsets for each vertex of the arrays that the mesh was made from. */
struct morph {
    const float *positions, *normals; /* the latter may be NULL */
    float weight;
};

struct deformation {
    const struct morph *morphs;
    size_t morph_count;
    const float *joints, *weights; /* four for each of those vertices, none negative; NULL for no skin */
    const struct skin_matrix *matrices;
    size_t joint_count; /* the last stands for any greater number too */
};

/*
 * The mesh must be of `deformable` triangles, and outlive the copy, which the caller unrefs.
 * 0, -ENOMEM or the error of work_yield.
 */
int mesh_deform(const struct mesh *mesh, const struct deformation *deformation, struct budget *budget,
                struct work *work, struct mesh **copy);
