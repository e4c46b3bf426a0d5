/* Draws lines, points and edges over a bin's shaded samples. */
#pragma once

#include "mesh/kernels/canvas.h"
#include "mesh/lines.h"

#define strokes_draw SIMD_NAME(strokes_draw)
void strokes_draw(struct canvas *canvas, const struct lines *lines, int bin);
