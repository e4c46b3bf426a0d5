/* The emissive surfaces, as a source of light. */
#pragma once

#include "ray/site.h"

struct emitters {
    const struct world *world;
    size_t count;
    struct emitter {
        size_t instance;
        double power; /* of this one and those before it */
    } * all;
    double power; /* a guess at radiance times area, for sharing out the work */
};

/* 0, -ENOMEM or the error of work_yield. Either way it must be finished. */
int emitters_init(struct emitters *emitters, const struct world *world, struct budget *budget,
                  struct work *work);
void emitters_finish(struct emitters *emitters);

struct spark {
    struct hit hit;
    struct vector position, front; /* the latter is a unit vector */
    double area;                   /* the inverse of the density with which it was chosen */
};

/* Chooses a point with two numbers from 0 up to 1. There must be some power. */
struct spark emitters_pick(const struct emitters *emitters, const double rolls[2]);
/* The same area, for a point that a ray has found. */
double emitters_area(const struct emitters *emitters, const struct hit *hit);

/* The radiance that a spark sends in a unit direction, and its site as seen from there. */
struct vector emitters_toward(const struct emitters *emitters, const struct spark *spark,
                              struct vector direction, struct site *site);
/* What a site sends back along its ray, before its alpha. */
struct vector emitted_at(const struct site *site);
