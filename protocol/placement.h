/* Where placement keys put a picture. The loader has to foresee exactly what the daemon will do. */
#pragma once

#include "protocol/command.h"

struct edges {
    double x0, y0, x1, y1;
};

/*
 * All edges lie on whole pixels, so that a picture placed by percentages stays sharp. Under a transform that
 * enlarges, they lie on a grid as much finer, so that rounding moves none by more than half a pixel as shown.
 */
struct placement {
    struct edges whole; /* the whole picture */
    struct edges shown; /* the part of that within the box, which may be empty */
};

struct placement placement_resolve(const struct rasterd_placement *keys, const double matrix[6],
                                   double layer_width, double layer_height, double width, double height);

struct edges edges_intersect(struct edges a, struct edges b);

static inline bool edges_empty(struct edges edges)
{
    return !(edges.x0 < edges.x1 && edges.y0 < edges.y1);
}
