/* A file's mesh as arrays for a `mesh` command, with equal vertices joined and unused ones left out. */
#pragma once

#include "clients/loader/model.h"

/* Indexed by ARRAY_POSITIONS and so on. An array that the mesh lacks has a count of 0. */
struct surface {
    struct rasterd_floats arrays[ARRAY_COUNT], morphs, morph_normals;
    struct rasterd_indices indices;
};

/* Normals that the file lacks are averaged from the faces, except across creases. */
void surface_init(struct surface *surface, const struct model_file *file, const struct model_mesh *mesh);
void surface_finish(struct surface *surface);
