/*
 * What emission and gathering share. Each path of light to a matte surface is counted in one place:
 *
 *   from a lamp, straight                      the caller's shadow rays
 *   from an emitter, straight                  a ray to it and the gathering ray, weighed together
 *   from either, by mirrors and glass alone    the caustic map
 *   last from another matte surface            the gathering ray
 *
 * Where that ray lands, a shadow ray gives the lamps' straight light, and the global map all the rest.
 */
#pragma once

#include "protocol/limits.h"
#include "ray/emitters.h"
#include "ray/photon_cache.h"
#include "ray/photons.h"
#include "ray/targets.h"

/* Holes and blended faces that one path may pass. */
#define MOST_VEILS 256

struct photons {
    const struct world *world;
    struct survey survey;
    struct emitters emitters;
    double shares[LIMIT_SCENE_LIGHTS + 1]; /* of the photons, for each lamp and then the emitters */
    uint32_t pass;
    size_t caustic_count, global_count; /* emitted in a pass; each lands at most once */
    struct photon *landed;
    struct photon_map caustic, global;
    struct photon_cache cache; /* of the latter */
};

/* The ways in which light leaves a site. */
struct ways {
    struct vector matte;
    int count;
    struct branch branches[2];
};

/* Whether it may have branches here. */
bool ways_redirect(const struct material *material);
struct ways ways_at(const struct site *site, struct dice *dice);

/* Russian roulette among the branches and `matte`. Gives which, `count` for the latter, or -1 for the end. */
int ways_choose(const struct ways *ways, struct vector matte, struct dice *dice, struct vector *tint);

/* A direction off a matte site, with the density of its cosine to a normal. The rolls are from 0 up to 1. */
struct vector ways_scatter(const struct site *site, struct vector normal, double first, double second);
