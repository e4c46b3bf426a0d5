/* Runs assimp on a file that is already in memory. */
#pragma once

#include <assimp/scene.h>

#include "clients/loader/model_file.h"

/* Polygons are split into triangles; points and lines remain. Free it with aiReleaseImport. */
const struct aiScene *model_import(const struct model_file *file);
