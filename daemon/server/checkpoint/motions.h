/* A node's motion, as the commands that would make it again. */
#pragma once

#include "model/scene_objects.h"
#include "server/checkpoint/record.h"

/* The node has a motion. */
typedef void motion_saver(struct writer *writer, const struct scene *scene, const struct scene_object *node);

/* Keyframes, joints and morph weights. */
void motion_save_data(struct writer *writer, const struct scene *scene, const struct scene_object *node);
void motion_save_playback(struct writer *writer, const struct scene *scene, const struct scene_object *node);
