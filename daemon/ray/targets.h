/* The balls that photons are aimed at. Where they overlap, more photons each carry less. */
#pragma once

#include "ray/site_parts.h"

#define TARGET_LIMIT 16

struct ball {
    struct vector centre;
    double radius;
};

struct targets {
    int count;
    struct ball balls[TARGET_LIMIT];
    double shares[TARGET_LIMIT]; /* of the photons; they add up to 1 */
};

struct survey {
    struct ball whole; /* around all that light can meet */
    struct ball focus; /* around most of what the camera sees */
    struct targets everything, redirectors;
};

/* `redirects` picks the materials that make caustics. 0 or the error of work_yield. */
int survey_take(struct survey *survey, const struct world *world, bool (*redirects)(const struct material *),
                struct work *work);

/* The directions within an angle of a unit axis. `height` is 1 less its cosine, so 2 takes in all. */
struct cone {
    struct vector axis;
    double height;
};

/* These take three numbers from 0 up to 1, and give the inverse of the density of what they chose. */

/* A direction from a point, by solid angle. Targets that look wider than `spot` give their share to it. */
double targets_aim_from(const struct targets *targets, struct vector origin, struct cone spot,
                        const double rolls[3], struct vector *direction);
/* A point on a line that runs along a unit direction, by area. */
double targets_aim_along(const struct targets *targets, struct vector direction, const double rolls[3],
                         struct vector *point);

/* A point at a distance from the origin, across a unit axis. `turn` is from 0 to 1. */
static inline struct vector across_axis(struct vector axis, double distance, double turn)
{
    struct vector across[2];
    find_across(axis, across);
    float angle = (float)(2 * M_PI * turn);
    return vector_step(vector_scale(across[0], distance * cosf(angle)), across[1], distance * sinf(angle));
}
