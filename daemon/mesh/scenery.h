/* What casts and what receives in shadow maps, as boxes in the view space of the main frame. */
#pragma once

#include "mesh/canopy.h"
#include "mesh/crate.h"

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

/* Whether the maps must be wide enough for a caster. */
bool scenery_fits(const struct scenery *scenery, size_t instance);

struct crate scenery_crate(const struct scenery *scenery, size_t index);
struct crate scenery_bough_crate(const struct scenery *scenery, const struct bough *bough);

/*
 * These widen an extent: to what is in view between two depths, and to what may shade that from along the
 * third axis. 0 or the error of work_yield.
 */
int scenery_find_receivers(const struct scenery *scenery, double begin, double end, struct extent *extent,
                           struct work *work);
int scenery_find_casters(const struct scenery *scenery, const struct extent *receivers,
                         struct extent *casters, struct work *work);
