/*
 * Turns lines and curves into the edges of their stroke, to be filled by the non-zero rule. Caps are butt and
 * joins are mitred, up to a limit of 4.
 */
#pragma once

#include "draw/outline.h"

/* A place on the path, and the unit direction of travel there. */
struct heading {
    struct point at, direction;
};

/* One border of the stroke. The line from `done` to `pending` is held back, because a join may move its end.
 */
struct side {
    double offset; /* to the left of the path */
    struct point done, pending;
};

/* Belongs to the recording thread. */
struct stroker {
    struct outline *outline;
    double half_width;
    struct side left, right;

    bool started; /* whether the subpath has a segment, and so all that follows is set */
    struct heading first, last;
    double first_straight, last_straight; /* the lengths of those segments, or 0 for curves */
};

void stroker_init(struct stroker *stroker, struct outline *outline, double width);
/* Each segment of a subpath begins where the one before ended. */
void stroker_line(struct stroker *stroker, struct point from, struct point to);
void stroker_curve(struct stroker *stroker, const struct curve *curve);
/* Ends a subpath with caps, or with a join if it has come back to its start. */
void stroker_end(struct stroker *stroker, bool closed);

/* The stroke of a lone line, without the bookkeeping. */
void stroke_line(struct outline *outline, struct point from, struct point to, double width);
