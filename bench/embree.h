/* Intel's Embree as the peer for rays, if the build found it. Any failure ends the program with a message. */
#pragma once

#include "ray/world.h"

struct embree;

/* "absent" without it. */
const char *embree_version(void);

/* Of a world's first instance, with Embree's default settings. NULL without Embree. */
struct embree *embree_create(const struct world *world, int threads);
/* Accepts NULL. */
void embree_destroy(struct embree *embree);

/*
 * These give distances, and 0 for a miss. Rays from the eye are made in single precision, as Embree's users
 * would. A square is of BUNDLE_SIDE pixels, from its top left one.
 */
void embree_square(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE]);
void embree_square_in_packets(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE]);
float embree_nearest(const struct embree *embree, const struct ray *ray);
bool embree_blocked(const struct embree *embree, const struct ray *ray);
