/*
 * Collects the edges of shapes, transformed, clipped to the sheet and in fixed point. A shape's edges may
 * come in any order, as long as together they form closed loops.
 */
#pragma once

#include "base/budget.h"
#include "draw/curve.h"
#include "draw/matrix.h"
#include "draw/meter.h"

/* Never horizontal. Aliased edges may reach beyond the sheet, so that its border doesn't bend them. */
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

    /* The present shape. */
    const struct matrix *transform; /* to the sheet, or NULL */
    double tolerance;               /* CURVE_TOLERANCE in the shape's own units */
    struct point spread;            /* how far across and down the sheet one of those can reach */
    bool aliased;
    size_t first;          /* of its edges */
    struct box bounds;     /* of those, in fixed point */
    struct survey *survey; /* or NULL */
    int error;             /* once set, nothing more is added */
};

/* A step along a curve, which stays within the tolerance of its chord unless it is hidden. */
struct piece {
    double start, end; /* values of t */
    struct point from, to;
    bool hidden;
};

/* Makes room for another edge, or sets the error. */
void outline_grow(struct outline *outline);

/* For an edge that is already on the sheet. A horizontal one is dropped. */
static inline void outline_add_edge(struct outline *outline, struct edge edge)
{
    if (edge.y0 == edge.y1)
        return;
    if (outline->count == outline->capacity)
        outline_grow(outline);
    if (outline->error)
        return;

    outline->edges[outline->count++] = edge;
    struct box *bounds = &outline->bounds;
    bounds->x0 = min_int(bounds->x0, min_int(edge.x0, edge.x1));
    bounds->y0 = min_int(bounds->y0, min_int(edge.y0, edge.y1));
    bounds->x1 = max_int(bounds->x1, max_int(edge.x0, edge.x1));
    bounds->y1 = max_int(bounds->y1, max_int(edge.y0, edge.y1));
}

/* `transform` may be NULL. All that follows is in the coordinates that it starts from. */
void outline_begin(struct outline *outline, const struct matrix *transform, bool aliased);
/*
 * Has `trace` add the shape's edges. A large shape is first only measured, so that one past the limits costs
 * no memory, and is then traced again into an array of the right size.
 */
void outline_gather(struct outline *outline, void (*trace)(struct outline *outline, const void *data),
                    const void *data);
void outline_line(struct outline *outline, struct point from, struct point to);
void outline_curve(struct outline *outline, const struct curve *curve);
/* `core` grown by `radius`, with round corners. The reversed loop cuts a hole in the other. */
void outline_round_box(struct outline *outline, struct rect core, double radius, bool reversed);

/* Visits the pieces of a curve in order. A hidden one has nothing visible within `margin` of it. */
void outline_flatten(struct outline *outline, const struct curve *curve, double margin,
                     void (*visit)(void *data, const struct piece *piece), void *data);

/* The part of the sheet that the present shape's edges span, in fixed point. */
static inline struct box outline_extent(const struct outline *outline)
{
    return outline->aliased ? box_intersect(outline->bounds, fixed_box_from(outline->view, outline->view))
                            : outline->bounds;
}

static inline struct point outline_place(const struct outline *outline, struct point point)
{
    return outline->transform ? matrix_apply(outline->transform, point) : point;
}

/* The part of a line, from 0 to 1, that may lie within `margin` of the sheet. */
struct range outline_near(const struct outline *outline, struct point from, struct point to, double margin);
/* The part of a line or its extension whose perpendiculars meet the sheet. It must have a length. */
struct range outline_abreast(const struct outline *outline, struct point from, struct point to);
/* Whether all within `margin` of a line is out of sight, so that any way between its ends there will do. */
bool outline_hides(const struct outline *outline, struct point from, struct point to, double margin);
/* Counts work toward the next yield, and says whether to go on. */
static inline bool outline_spend(struct outline *outline, int effort)
{
    if (!outline->error)
        outline->error = meter_add(&outline->meter, effort);
    return !outline->error;
}
