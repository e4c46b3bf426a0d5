/*
 * Where light lands after it has bounced: one pass's photons, for lighting what the rays of that pass meet.
 */
#pragma once

#include "ray/site.h"

/* Between two emissions any thread may gather from it. */
struct photons;

/* The world must outlive it. Its memory is bounded, whatever the passes. 0, -ENOMEM or work_yield's error. */
int photons_create(const struct world *world, struct budget *budget, struct work *work,
                   struct photons **result);
/* Accepts NULL. */
void photons_destroy(struct photons *photons);

/* Replaces the photons with those of a pass, counted from 0. Errors as above. */
int photons_emit(struct photons *photons, int pass, struct work *work);

/*
 * The caustics and indirect light at a site, for site_shade. It includes light that came through glass, so
 * shadow rays must stop at glass. It is negative where neighbours hide more ambient and studio light than
 * they give back. One pass is noisy, but the mean over the passes of one `pixel` tends to the exact value.
 */
struct vector photons_gather(const struct photons *photons, struct caster *caster, const struct site *site,
                             uint32_t pixel, struct dice *dice);
