/* SVG path data. Coordinates may also be percentages of the layer. */
#pragma once

#include "protocol/refusal.h"

enum path_step { PATH_MOVE, PATH_LINE, PATH_QUADRATIC, PATH_CUBIC, PATH_ARC, PATH_CLOSE };

struct path_point {
    double x, y;
};

/*
 * The points centre + rotate(rotation) * (rx cos t, ry sin t), for t from `start` to `start + sweep`, in
 * radians. Radii are positive and already large enough; an arc with no radius comes as a line.
 */
struct path_arc {
    struct path_point center;
    double rx, ry, rotation, start, sweep;
};

/* In absolute pixels. Every subpath starts with a move, also one that goes on after a close. */
struct path_segment {
    enum path_step step;
    struct path_point from, to;
    struct path_point control[2]; /* a quadratic has one, a cubic two */
    struct path_arc arc;
};

struct path_sink {
    int (*segment)(void *data, const struct path_segment *segment); /* a result other than 0 ends the parse */
    void *data;
    double width, height; /* what percentages refer to */
};

/* Gives 0, the sink's result, or -EINVAL with the refusal filled in. With a NULL sink it only checks. */
int path_parse(const char *data, const struct path_sink *sink, struct refusal *refusal);
