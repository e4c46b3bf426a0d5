/* Finds what a view shows at one place. */
#pragma once

#include "mesh/view.h"

struct probe_hit {
    const struct instance *instance; /* NULL if there is nothing */
    double position[3], normal[3];   /* in the world; the normal of a line or a point is toward the eye */
};

/* x and y are in pixels from the top left corner. 0, -ENOMEM or the error of work_yield. */
int probe_view(const struct view *view, double x, double y, struct budget *budget, struct work *work,
               struct probe_hit *hit);
