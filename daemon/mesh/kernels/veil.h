#pragma once

#include "mesh/kernels/canvas.h"
#include "mesh/sprites.h"

#define veil_draw SIMD_NAME(veil_draw)

/* Draws a bin's sprites, after everything else. */
void veil_draw(struct canvas *canvas, const struct sprites *sprites, int bin);
