/* An image as a paint, under any affine transform. Every instruction set gives the same bits. */
#pragma once

#include "draw/canvas.h"
#include "pixel/image.h"

struct sampling {
    struct matrix transform; /* from the image's pixels to the sheet's */
    bool repeat;             /* else the edge pixels go on for ever */
    bool nearest;            /* else bilinear, of a copy that is first reduced to the size it is shown at */
    bool fleeting;           /* its owner may drop it while the canvas draws, so it counts as kept memory */
};

/* The paint lasts as canvas_keep's memory does. 0, -ENOMEM or the error of work_yield. */
int sampler_paint(struct canvas *canvas, struct image *image, struct sampling sampling, struct work *work,
                  struct paint *paint);
