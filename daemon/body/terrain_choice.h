/* Chooses the tiles of one picture: they cover the field, and neighbours differ by one level at most. */
#pragma once

#include "body/terrain_mesh.h"
#include "model/body.h"

/* `error` is in pixels. The caller frees the pieces. 0, -ENOMEM or the error of work_yield. */
int terrain_choose(const struct terrain_shape *shape, double error, const struct showing *showing,
                   struct terrain_piece **pieces, size_t *count);
