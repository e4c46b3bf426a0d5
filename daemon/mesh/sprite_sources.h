/* The first step of sprites_init. */
#pragma once

#include "mesh/sprites.h"

/*
 * Adds the source and the lots of an instance that has an emission, unless it is out of view. 0 or -ENOMEM.
 */
int sprites_add_source(struct sprites *sprites, const struct instance *instance);
