/* Flood fill, in time and memory that follow the area, and by whole cells where they are solid. */
#pragma once

#include "draw/canvas.h"

/*
 * Paints the style's fill on the pixels that (x, y) reaches by steps left, right, up and down, in the picture
 * as drawn so far. No premultiplied channel of theirs differs from that pixel's by more than `tolerance`. The
 * clip limits what is painted, not what is reached. 0, -ENOMEM or the error of work_yield.
 */
int flood_fill(struct canvas *canvas, int x, int y, uint8_t tolerance, const struct style *style);
