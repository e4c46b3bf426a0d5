/*
 * A map's light, worked out once at one photon in each small cell, after Christensen. There are far more
 * gathering rays than photons, and they can do with the light of a place nearby.
 */
#pragma once

#include "ray/photon_map.h"

struct photon_cache {
    const struct photon_map *map;
    struct photon *readings; /* by the hash of their cell, with the light that arrives there */
    uint32_t count;
    double per_unit, shift; /* from a position to its cell */
};

/* 0 or -ENOMEM. Either way it must be finished. */
int photon_cache_init(struct photon_cache *cache, const struct photon_map *map, struct budget *budget);
void photon_cache_finish(struct photon_cache *cache);

/* After the map has been filled. 0 or the error of work_yield. */
int photon_cache_fill(struct photon_cache *cache, double cell_size, struct dice *dice, struct work *work);

/* As photon_map_light, which it calls where it has no reading. */
struct vector photon_cache_light(const struct photon_cache *cache, struct vector position,
                                 struct vector normal, struct dice *dice);
