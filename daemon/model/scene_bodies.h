/* The last step of flattening a scene: its bodies become the meshes that this view needs. */
#pragma once

#include "model/scene_flat.h"

/* 0, -ENOMEM, an excess or the error of work_yield. */
int scene_bodies_show(struct scene_flat *flat);
void scene_bodies_finish(struct scene_flat *flat);
