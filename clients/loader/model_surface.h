/* The triangles of one of assimp's meshes as arrays for a `mesh` command, with equal vertices joined. */
#pragma once

#include <assimp/mesh.h>
#include <stdint.h>

#include "clients/loader/model_file.h"

struct surface {
    size_t vertex_count, index_count;
    float *positions, *normals, *colors; /* three numbers a vertex; `colors` may be NULL */
    uint32_t *indices;
};

size_t surface_count_triangles(const struct aiMesh *mesh);

/* Normals that the file lacks are averaged from the faces, except across creases. */
void surface_init(struct surface *surface, const struct model_file *file, const struct aiMesh *mesh,
                  bool with_colors);
/* Moves the vertices by a matrix. Front faces stay in front if it mirrors. */
void surface_transform(struct surface *surface, const double matrix[3][4]);
void surface_finish(struct surface *surface);
