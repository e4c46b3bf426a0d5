/* Saves a node's body as the commands that make it, each after its arrays or image. */
#pragma once

#include "model/scene_objects.h"
#include "server/checkpoint/record.h"

void terrain_save(struct writer *writer, const struct scene_object *node);

void body_save(struct writer *writer, const struct scene_object *node);
