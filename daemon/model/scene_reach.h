/*
 * How far a flat scene's instances reach: the greatest dot product of a direction with a point of theirs, or
 * 0 if there are none. An error of work_yield is left in the flat scene.
 */
#pragma once

#include "model/scene_flat.h"

/* It may give a little more. `data` is the flat scene, so that this can serve in a struct scene_extent. */
double scene_reach(void *data, const double direction[3]);

/* It looks at every vertex of the meshes that could matter. */
double scene_reach_exactly(struct scene_flat *flat, const double direction[3]);
