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
