/*
 * Collects the edges of shapes, clipped to the sheet and in fixed point. A shape's edges may come in any
 * order, as long as together they form closed loops.
 */
#pragma once

#include "base/budget.h"
#include "draw/curve.h"
#include "draw/meter.h"

/* Never horizontal. */
struct edge {
    int x0, y0, x1, y1;
};

/* Belongs to the recording thread. */
struct outline {
    struct budget *budget;
    struct meter meter;
    struct rect view; /* the sheet */

    struct edge *edges;
    size_t count, capacity;

    size_t first;      /* of the present shape's edges */
    struct box bounds; /* of those, in fixed point */
    int error;         /* once set, nothing more is added */
};

void outline_begin(struct outline *outline);
void outline_line(struct outline *outline, struct point from, struct point to);
void outline_curve(struct outline *outline, const struct curve *curve);
/* `core` grown by `radius`, with round corners. The reversed loop cuts a hole in the other. */
void outline_round_box(struct outline *outline, struct rect core, double radius, bool reversed);

/* Whether all within `margin` of a line is out of sight, so that any way between its ends there will do. */
bool outline_hides(const struct outline *outline, struct point from, struct point to, double margin);
/* Counts work toward the next yield, and says whether to go on. */
bool outline_spend(struct outline *outline, int effort);
