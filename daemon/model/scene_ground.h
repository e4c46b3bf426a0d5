/* The plane of `ground=on`. It lies across y, or across z if that is the camera's up. */
#pragma once

#include "model/scene_flat.h"

/* The height of the lowest point that the instances ever reach. */
double scene_ground_level(struct scene_flat *flat);

/*
 * Adds it as the last instance, just large enough for the others' shadows. 0, -ENOMEM or work_yield's error.
 */
int scene_ground_add(struct scene_flat *flat, double level);
