/* Draws the points of clouds over a bin's shaded samples. */
#pragma once

#include "mesh/cloud_view.h"
#include "mesh/kernels/canvas.h"

#define discs_draw SIMD_NAME(discs_draw)
void discs_draw(struct canvas *canvas, const struct clouds *clouds);
