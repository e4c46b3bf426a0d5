/* Reads the formats that have no reader here, through the library assimp. */
#pragma once

#include "clients/loader/model.h"

void assimp_read(struct model *model);

/* The rest is shared by the reader's files. */

struct aiScene;

/* Polygons are split into triangles; points and lines remain. Free it with aiReleaseImport. */
const struct aiScene *assimp_import(const struct model_file *file);

/* One for each of the scene's. Those that assimp made up have no keys. */
const struct model_material *assimp_read_materials(struct model *model, const struct aiScene *scene);
