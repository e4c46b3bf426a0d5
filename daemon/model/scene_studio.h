/* The lights of a scene that has none of its own. They move with the camera. */
#pragma once

#include "model/scene_flat.h"

enum { STUDIO_LIGHTS = 3 };

/* The flat has its instances, and room for so many lights. */
void scene_studio_light(struct scene_flat *flat, const struct scene_axes *axes);
