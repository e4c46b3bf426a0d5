/* Decides where a light's shadow maps lie. Everything here is in the view space of the main frame. */
#pragma once

#include "mesh/scenery.h"

#define CASCADE_LIMIT 8
/* The widest filter's radius. A softer shadow takes larger texels instead. */
#define SHADOW_RADIUS_LIMIT 3

/* A camera at the light, for the points of the view whose z is from `begin` up to `end`. */
struct shadow_window {
    double begin, end;
    struct vector eye, ahead, down;
    double near, far;
    double texel; /* its side: for a spot, at a distance of 1 */
    int width, height;
};

/* Gives the number of windows, leaving out those in which no shadow falls, or the error of work_yield. */
int shadow_fit(const struct scenery *scenery, size_t light, struct work *work,
               struct shadow_window windows[CASCADE_LIMIT]);
