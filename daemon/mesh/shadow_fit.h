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
    bool fitted; /* the maps must be wide enough for it */
    bool plain;  /* the mesh is flat or a box, and so cannot shade itself */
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

/*
 * Sets `fitted`. The widest plain caster is a floor, which shades only what reaches beneath it: if the maps
 * are fitted to all of that they need not be to the floor, and if there is none the floor no longer casts.
 * 0 or the error of work_yield.
 */
int scenery_choose(struct scenery *scenery, const struct lamp *lamp, struct work *work);

/* Gives the number of windows, leaving out those in which no shadow falls, or the error of work_yield. */
int shadow_fit(const struct scenery *scenery, size_t light, struct work *work,
               struct shadow_window windows[CASCADE_LIMIT]);
