/* A node's motion, as the commands that would make it again. */
#pragma once

#include "model/scene_objects.h"
#include "server/checkpoint/record.h"

/* The node has a motion. */
typedef void motion_saver(struct writer *writer, const struct scene *scene, const struct scene_object *node);

/* Keyframes, joints and morph weights. */
void motion_save_data(struct writer *writer, const struct scene *scene, const struct scene_object *node);
void motion_save_playback(struct writer *writer, const struct scene *scene, const struct scene_object *node);

/* These records follow the `camera` or `node` command that they belong to. */
void glides_save(struct writer *writer, const struct glide glides[GLIDE_COUNT]);
/* 0 or -EBADMSG, which NULL for the glides gives too. */
int glide_load(const struct record *record, struct glide *glides);

/* Among a layer's records: how its scene is turned, and what moment the picture shows. */
void view_save(struct writer *writer, const struct layer_state *state);
void view_load(const struct buffer *records, struct layer_state *state);
