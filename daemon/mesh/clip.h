/* Clips the few triangles that cross the near plane or leave the guard band. */
#pragma once

#include "mesh/frame.h"

/* Three corners and one for each plane, with room for what rounding may add. */
#define CLIP_LIMIT 16

struct clip_corner {
    struct vector at; /* in view space */
    float blend[3];   /* its barycentric place in the whole triangle */
    int kept;         /* which of the triangle's corners this is, if it must stay as it is; else -1 */
};

/*
 * Turns the first three corners into a convex polygon and returns its size, which may be 0. Where an edge is
 * cut depends on that edge alone, so triangles that share it still meet exactly.
 */
int clip_triangle(const struct frame *frame, struct clip_corner corners[CLIP_LIMIT]);

/* Subpixels from the centre of the view, within the guard band. */
void clip_project(const struct frame *frame, struct vector at, int32_t *x, int32_t *y, float *depth);
