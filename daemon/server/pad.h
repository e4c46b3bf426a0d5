/* What each drawing verb is given, on the worker that records a layer's commands. */
#pragma once

#include "draw/canvas.h"
#include "protocol/command.h"
#include "server/shapes.h"

struct pad {
    struct canvas canvas;
    double width, height, shorter; /* what percentages refer to */
    const struct shapes *shapes;
    struct budget *budget;
    struct work *work;
};

static inline struct point pad_point(const struct pad *pad, struct rasterd_length x, struct rasterd_length y)
{
    return (struct point){length_resolve(x, pad->width), length_resolve(y, pad->height)};
}

static inline struct rect pad_rect(const struct pad *pad, struct rasterd_length x, struct rasterd_length y,
                                   struct rasterd_length w, struct rasterd_length h)
{
    struct point corner = pad_point(pad, x, y), extent = pad_point(pad, w, h);
    return (struct rect){corner.x, corner.y, corner.x + extent.x, corner.y + extent.y};
}
