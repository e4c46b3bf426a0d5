#pragma once

#include "model/scene_objects.h"
#include "server/checkpoint/record.h"

/* As body_save. */
void particles_save(struct writer *writer, const struct scene_object *node);
