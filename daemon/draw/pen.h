/* A path is not stored. It is a function that traces itself with a pen, once to fill and once to stroke. */
#pragma once

#include "draw/curve.h"

struct outline;
struct pen;

struct path {
    void (*trace)(const void *data, struct pen *pen);
    const void *data;
};

/* These mean what the absolute commands of SVG do. Numbers must be finite. */
void pen_move(struct pen *pen, struct point to);
void pen_line(struct pen *pen, struct point to);
void pen_quadratic(struct pen *pen, struct point control, struct point to);
void pen_cubic(struct pen *pen, struct point first, struct point second, struct point to);
void pen_arc(struct pen *pen, struct arc arc, struct point to);
void pen_close(struct pen *pen);

/* Whether the drawing has failed or was cancelled, so that a long trace may end early. */
bool pen_stopped(struct pen *pen);

/* Add the edges of the path's inside, and of its stroke. */
void path_fill(struct path path, struct outline *outline);
void path_stroke(struct path path, struct outline *outline, double width);
