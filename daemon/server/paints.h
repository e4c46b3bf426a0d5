/* The protocol's paints as the canvas's, and the verb that spreads one. */
#pragma once

#include "pixel/image.h"
#include "server/pad.h"

/*
 * `pattern` is the image if the paint is a pattern. `transform` is the shape's. The result lasts as
 * canvas_keep's memory does. 0, -ENOMEM or the error of work_yield.
 */
int paints_resolve(struct pad *pad, const struct rasterd_paint *given, struct image *pattern,
                   const struct matrix *transform, struct paint *paint);

/* Paints the style's fill. 0, -ENOMEM or the error of work_yield. */
int flood_draw(struct pad *pad, const struct command *command, const struct style *style);
