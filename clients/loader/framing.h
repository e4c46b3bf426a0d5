/* Works out which pixels of an image will be seen, and so are worth sending. */
#pragma once

#include "clients/loader/picture.h"
#include "protocol/command.h"

struct framing {
    const char *label;
    double width, height; /* of the layer; 0 if it isn't known */
    double matrix[6];     /* the transform, as in SVG */
    struct rasterd_placement keys;
};

/* A chooser's function, for a framing. Where the keys would misplace its window, it changes them. */
struct window framing_choose(void *context, struct outline outline);
