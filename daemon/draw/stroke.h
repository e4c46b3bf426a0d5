/* Turns lines and curves into the edges of their stroke, to be filled by the non-zero rule. */
#pragma once

#include "draw/outline.h"

enum cap { CAP_BUTT, CAP_ROUND, CAP_SQUARE };
enum join { JOIN_MITER, JOIN_ROUND, JOIN_BEVEL };

/* The form of a stroke, apart from dashes. */
struct nib {
    double width;
    enum cap cap;
    enum join join;
    double miter_limit;
};

/* A place on the path, and the unit direction of travel there. */
struct heading {
    struct point at, direction;
};

/*
 * One border of the stroke. The line from `done` to `pending` is held back, because a join may move its end.
 */
struct side {
    double offset; /* to the left of the path */
    struct point done, pending;
};

/* The start of a run of segments, and the length of the first if it is straight, else 0. */
struct opening {
    struct heading heading;
    double straight;
};

/* Belongs to the recording thread. */
struct stroker {
    struct outline *outline;
    struct nib nib;
    double half_width;
    struct side left, right;

    bool started; /* whether a run of segments is open, and so the next three are set */
    struct opening first;
    struct heading last;
    double last_straight;

    bool broken; /* whether the subpath has had a gap */
    bool holds;  /* whether a run before that began the subpath, and so waits for a cap or a join */
    struct opening held;
};

void stroker_init(struct stroker *stroker, struct outline *outline, struct nib nib);
/* Each segment begins where the one before ended, or after a gap. These two say whether it has a length. */
bool stroker_line(struct stroker *stroker, struct point from, struct point to);
bool stroker_curve(struct stroker *stroker, const struct curve *curve, double start, double end);
/* A straight segment whose direction is known, and which may have no length. */
void stroker_straight(struct stroker *stroker, struct heading start, struct point to);
void stroker_gap(struct stroker *stroker);
/* Ends a subpath with caps, or with a join if it has come back to its start. */
void stroker_end(struct stroker *stroker, bool closed);

/* The stroke of a lone line, without the bookkeeping. */
void stroke_line(struct outline *outline, struct point from, struct point to, const struct nib *nib);
