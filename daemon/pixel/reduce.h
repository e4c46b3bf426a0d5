/* Makes an image smaller with a Catmull-Rom filter as wide as the ratio, which is sharp and doesn't alias. */
#pragma once

#include "pixel/image.h"

/* Gives the caller a new, sealed image. 0, -ENOMEM or the error of work_yield. */
int reduce_image(const struct image *source, int width, int height, struct work *work,
                 struct image **reduced);
