/* The rasterizer knows neither mirrors nor glass, so it is given materials that look roughly like them. */
#pragma once

#include "model/scene_flat.h"

/* As view_render. Afterwards the flat is good only for its moment, and to be finished. */
int scene_preview_render(struct scene_flat *flat, enum isa isa, struct sheet **sheet);
