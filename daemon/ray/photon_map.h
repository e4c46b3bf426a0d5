/*
 * Photons that have landed. Each lights a disc of its own size, so those of a small glass can be fine while
 * those of the floor under it are coarse.
 */
#pragma once

#include "base/budget.h"
#include "base/pool.h"
#include "mesh/vector.h"
#include "ray/dice.h"

#define PHOTON_LEVELS 64
/* A disc has its `light` times this at its centre, falling off as a parabola: Epanechnikov's kernel. */
#define PHOTON_PEAK (2 / M_PI)

struct photon {
    float position[3];
    float light[3]; /* its power over the square of its radius */
    float radius;   /* 0 for none */
    int8_t normal[3];
    uint8_t level; /* the power of two that the radius is under */
};

/* A hashed grid for each level, with cells as wide as its largest discs. */
struct photon_map {
    struct photon *photons; /* by bucket */
    uint32_t *starts;       /* of each bucket, and the end of the last */
    uint32_t bucket_count;
    uint64_t levels; /* a bit for each that has photons */
    struct {
        float low[3], high[3];
    } boxes[PHOTON_LEVELS];
};

/* How the radii that photons come with are changed. */
struct photon_sizing {
    double least, most; /* the factors for those that land in a crowd, and alone */
    double shrink;      /* then for all */
};

/* `spacing` is how far its neighbours would be if they had all come the same way. Gives none if too far. */
struct photon photon_of(struct vector position, struct vector normal, struct vector power, double spacing);

/* 0 or -ENOMEM. Either way it must be finished. */
int photon_map_init(struct photon_map *map, size_t capacity, struct budget *budget);
void photon_map_finish(struct photon_map *map);

/* Replaces the contents, and spoils `landed`. 0 or the error of work_yield. */
int photon_map_fill(struct photon_map *map, struct photon *landed, size_t count, struct photon_sizing sizing,
                    struct dice *dice, struct work *work);

/* The power per area on a surface. Its time is bounded, however the photons crowd. */
struct vector photon_map_light(const struct photon_map *map, struct vector position, struct vector normal,
                               struct dice *dice);
