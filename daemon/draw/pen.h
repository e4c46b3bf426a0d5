/* A path is not stored. It is a function that traces itself with a pen, once to fill and once to stroke. */
#pragma once

#include "draw/outline.h"

/* The first member of whatever takes the segments. Belongs to the recording thread. */
struct pen {
    const struct pen_kind *kind;
    struct outline *outline; /* for its error and its meter */
    struct point start, at;  /* of the subpath */
    bool drawn;              /* whether that has a segment */
};

struct pen_kind {
    void (*line)(struct pen *pen, struct point from, struct point to);
    void (*curve)(struct pen *pen, const struct curve *curve);
    /* Follows each subpath that has a segment. If it is closed, the last one has led back to its start. */
    void (*end)(struct pen *pen, bool closed);
};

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
/* Begins where the pen is. */
void pen_curve(struct pen *pen, const struct curve *curve);
void pen_close(struct pen *pen);

/* Whether the drawing has failed or was cancelled, so that a long trace may end early. */
bool pen_stopped(struct pen *pen);

void path_trace(struct path path, struct pen *pen);
/* Adds the edges of the path's inside. */
void path_fill(struct path path, struct outline *outline);
