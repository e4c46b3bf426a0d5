/* A scene's objects in a checkpoint: the commands that make them, in parts of a few hundred. */
#pragma once

#include "server/checkpoint/record.h"

void scene_save(struct writer *writer, struct scene *scene);

/* Gives all of the scene or none. */
int scene_load(const struct source *source, const struct record *link, struct scene **scene);

struct scene_array;

/* Adds one array of the command that follows. Accepts NULL. */
void scene_save_array(struct writer *writer, const char *key, struct scene_array *array);
/* The same for a key of bytes, which may not fill the array's last number. */
void scene_save_bytes(struct writer *writer, const char *key, struct scene_array *array, size_t size);
