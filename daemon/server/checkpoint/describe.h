/*
 * The commands that would make a thing as it is now, to the last bit. A new key is kept across restarts by
 * giving it here. The strings are the thing's own.
 */
#pragma once

#include "model/layer.h"
#include "model/scene_objects.h"
#include "protocol/command.h"

void describe_layer(const char *path, const struct layer_keys *keys, struct command *command);
void describe_scene(const struct scene_settings *settings, struct command *command);
void describe_camera(const struct scene_camera *camera, struct command *command);

/* All but a mesh's arrays, and who owns a mesh or material. */
void describe_object(const struct scene *scene, const struct scene_object *object, struct command *command);
/* For a mesh or material that has a parent. */
void describe_ownership(const struct scene_object *object, struct command *command);
/* Likewise one map of a material, whose image goes by any name. False if the map is as in a new material. */
bool describe_map(const struct scene_object *object, enum map_kind kind, struct command *command);
