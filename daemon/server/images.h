/* Images in a layer: placed by a drawing verb, or tiled as a paint. */
#pragma once

#include "pixel/image.h"
#include "server/pad.h"

/* Draws the image of a `draw` or `bitmap`. 0, -ENOMEM or the error of work_yield. */
int images_draw(struct pad *pad, const struct command *command, struct image *image,
                const struct style *style);

/* A paint that repeats the image from the origin of `transform`. It lasts as canvas_keep's memory does. */
int images_pattern(struct pad *pad, struct image *image, const struct matrix *transform, struct paint *paint);
