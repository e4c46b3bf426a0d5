/* Strokes a path, whole or cut into dashes. Only the dashes that may be visible are worked out. */
#pragma once

#include "draw/pen.h"
#include "draw/stroke.h"

#define DASH_MAX_LENGTHS 64
/* When a stroke has had this many dashes and gaps near the sheet, the rest of it is solid. */
#define DASH_MAX_STEPS 200000

struct dashes {
    const double *lengths; /* of dashes and gaps in turn; an odd number of them is taken twice */
    int count;             /* up to DASH_MAX_LENGTHS; 0 for a solid line */
    double offset;
};

/* Dashes made ready for look-up. Those with even numbers are drawn. */
struct rhythm {
    double ends[2 * DASH_MAX_LENGTHS];
    int count; /* even; 0 for a solid line */
    double period, offset;
};

void rhythm_init(struct rhythm *rhythm, const struct dashes *dashes);
/* Whether a dash lies this far along a subpath. */
bool rhythm_is_on(const struct rhythm *rhythm, double distance);
/* The share of a long straight line that the dashes and their caps cover. */
double rhythm_density(const struct rhythm *rhythm, const struct nib *nib);

/* Adds the edges of the stroke. */
void path_stroke(struct path path, struct outline *outline, struct nib nib, const struct rhythm *rhythm);
