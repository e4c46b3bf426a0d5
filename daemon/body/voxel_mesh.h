/* The surface of one chunk of a volume, as a mesh. */
#pragma once

#include "body/voxel_grid.h"
#include "mesh/mesh.h"

/* Gives the caller a mesh, or NULL if no face shows. 0, -ENOMEM or the error of work_yield. */
int voxel_mesh_create(const struct voxel_chunk *chunk, struct budget *budget, struct work *work,
                      struct mesh **mesh);
