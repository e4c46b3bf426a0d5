/* Decides where a light's shadow maps lie. Everything here is in the view space of the main frame. */
#pragma once

#include "mesh/frame.h"

#define CASCADE_LIMIT 8
/* The widest filter's radius. A softer shadow takes larger texels instead. */
#define SHADOW_RADIUS_LIMIT 3

/* An instance's box. */
struct crate {
    struct vector centre, arms[3];
    bool casts;
    bool plain; /* the mesh is flat or a box, and so cannot shade itself */
};

/* What all lights share. One thread's own. */
struct scenery {
    const struct frame *frame;
    struct crate *crates; /* one for each instance */
    size_t count;
    double nearest, furthest; /* of all that is in view; the wrong way round if nothing is */
};

/* A camera at the light, for the points of the view whose z is from `begin` up to `end`. */
struct shadow_window {
    double begin, end;
    struct vector eye, ahead, down;
    double near, far;
    double texel; /* its side: for a spot, at a distance of 1 */
    int width, height;
};

/* Looks at what is in view, once the crates are there. 0 or the error of work_yield. */
int scenery_survey(struct scenery *scenery, struct work *work);

/* The index of a plain caster that has everything else on the light's side of it, or SIZE_MAX. */
size_t scenery_find_floor(const struct scenery *scenery, const struct lamp *lamp);

/* Gives the number of windows, leaving out those in which no shadow falls, or the error of work_yield. */
int shadow_fit(const struct scenery *scenery, size_t light, struct work *work,
               struct shadow_window windows[CASCADE_LIMIT]);
