/* The meshes that need no upload. Each is centred on the origin and one unit across, with normals and uvs. */
#pragma once

#include "model/scene_geometry.h"

/* Steps through their names from 0, and ends with NULL. */
const char *scene_shape_name(size_t index);

/* Gives the caller a new geometry. 0, -ENOMEM, or -ENOENT if there is no such shape. */
int scene_shape_create(const char *name, struct budget *budget, struct scene_geometry **geometry);
