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

/* A chooser's function. Where the keys would put its window in the wrong place, it changes them. */
struct window framing_choose(void *framing, struct outline outline);
