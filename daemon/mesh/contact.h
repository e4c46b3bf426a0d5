/* Whether the triangles of two instances cross or touch. */
#pragma once

#include "mesh/vector.h"
#include "mesh/view.h"

/* A box along the axes of the world. */
struct span {
    struct vector low, high;
};

struct contact {
    bool found;
    struct vector position; /* in the world */
    double slack;           /* surfaces this near to each other touch; the caller sets it */
};

/* The span of a box in the instance's own coordinates. */
struct span span_place(const struct instance *instance, const float low[3], const float high[3]);
struct span span_of_instance(const struct instance *instance);
bool spans_meet(const struct span *a, const struct span *b, double slack);

/* What rounding may leave between two things of these spans that were meant to touch. */
double contact_slack(const struct span *a, const struct span *b);

/* Ends at the first contact. Lines and points have none. 0, -ENOMEM or the error of work_yield. */
int contact_find(const struct instance *a, const struct instance *b, struct work *work,
                 struct contact *contact);
/* Sets `near` to whether the box of any of the instance's clusters meets the span. The same errors. */
int contact_nears(const struct instance *instance, const struct span *span, double slack, struct work *work,
                  bool *near);
