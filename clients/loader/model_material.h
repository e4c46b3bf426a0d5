/* Turns a file's materials and colours into rasterd's. */
#pragma once

#include <assimp/scene.h>

#include "clients/loader/model_file.h"
#include "rasterd-verbs.h"

/* Fills in the keys that the file has values for. */
void model_material_read(const struct model_file *file, const struct aiScene *scene,
                         const struct aiMesh *mesh, struct rasterd_material *material);

/* A colour channel of the file as an sRGB value from 0 to 1. */
float model_channel(const struct model_file *file, float value);
