/* Decides where a light's shadow maps lie. Everything here is in the view space of the main frame. */
#pragma once

#include "mesh/frame.h"

#define CASCADE_LIMIT 8
/* The widest filter's radius. A softer shadow takes larger texels instead. */
#define SHADOW_RADIUS_LIMIT 3

/* An instance's box, or a bough's. */
struct crate {
    struct vector centre, arms[3];
};

/* One thread's own. Every search gives the same answer, to the bit, with a canopy and without. */
struct scenery {
    const struct frame *frame;
    struct crate *crates;     /* of the instances that are in no canopy */
    double nearest, furthest; /* of all that is in view; the wrong way round if nothing is */

    /* For the present light. */
    const struct light *light;
    size_t floor; /* an instance, or SIZE_MAX */
    bool floor_casts, floor_fitted;
};

/* A camera at the light, for the points of the view whose z is from `begin` up to `end`. */
struct shadow_window {
    double begin, end;
    struct vector eye, ahead, down;
    double near, far;
    double texel; /* its side: for a spot, at a distance of 1 */
    int width, height;
};

/* Looks at what is in view. 0, -ENOMEM or the error of work_yield; finish it either way. */
int scenery_init(struct scenery *scenery, const struct frame *frame, struct budget *budget,
                 struct work *work);
void scenery_finish(struct scenery *scenery);

/*
 * Turns to a light. The widest plain caster is a floor, which shades only what reaches beneath it: if the
 * maps are fitted to all of that they need not be to the floor, and if there is none the floor no longer
 * casts. 0 or the error of work_yield.
 */
int scenery_choose(struct scenery *scenery, size_t light, struct work *work);

/*
 * Whether an instance belongs in a light's maps, and whether one of the whole view does in the present one's.
 */
bool shadow_map_takes(const struct view *view, const struct instance *instance, const struct light *light);
bool scenery_casts(const struct scenery *scenery, size_t instance);

/* Gives the number of windows, leaving out those in which no shadow falls, or the error of work_yield. */
int shadow_fit(const struct scenery *scenery, size_t light, struct work *work,
               struct shadow_window windows[CASCADE_LIMIT]);
