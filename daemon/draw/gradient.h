/*
 * Gradients as paints. Colours are interpolated in sRGB before they are premultiplied, as in a browser's
 * canvas, and the first and last go on for ever. Every instruction set gives the same bits.
 */
#pragma once

#include "draw/canvas.h"

enum gradient_kind { GRADIENT_LINEAR, GRADIENT_RADIAL, GRADIENT_CONIC };

struct stop {
    double offset; /* 0 to 1, and never less than the one before */
    float rgba[4]; /* 0 to 1, not premultiplied */
};

struct gradient {
    enum gradient_kind kind;
    struct point origin; /* the start or the centre */
    /* From there to the end of a linear one, to the rim of a radial one, or toward a conic one's start. */
    struct point axis;
    const struct stop *stops;
    size_t count; /* at least 1 */
};

uint32_t color_premultiply(const float rgba[4]);

/*
 * `transform` leads from the gradient's coordinates to the sheet's. As in SVG, an axis without length gives
 * the last stop's colour. The paint lasts as canvas_keep's memory does. 0 or -ENOMEM.
 */
int gradient_paint(struct canvas *canvas, const struct gradient *gradient, const struct matrix *transform,
                   struct paint *paint);
