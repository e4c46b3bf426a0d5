/*
 * Bresenham's lines and the midpoint algorithm's circles and ellipses. Their pixels gather in a stencil of
 * one bit each, so that none is painted twice. A point stands for the pixel it lies in.
 *
 * Each function gives a stencil in canvas_keep's memory, or NULL if nothing shows or the canvas has failed.
 */
#pragma once

#include "draw/drawing.h"

/* In the drawing's own coordinates. */
const struct stencil *plot_path(struct drawing *drawing, struct path path, const struct rhythm *rhythm);

/* In the sheet's coordinates. The radii are rounded, and at most PLOT_MAX_RADIUS. */
struct oval {
    struct point center, radii;
    bool circle; /* the two algorithms differ by a pixel here and there */
};

#define PLOT_MAX_RADIUS 2e9

/* `filled` adds all that lies between its pixels. */
const struct stencil *plot_oval(struct drawing *drawing, struct oval oval, bool filled);
