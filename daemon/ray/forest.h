/* The inside of a world, and the kernels that cast rays into it. */
#pragma once

#include "ray/tree.h"
#include "ray/world.h"

/* Distances that differ by less than this share count as one, since rounding can't tell them apart. */
#define FOREST_TIE 1e-6
/* Wider between a sheer face and a solid one: a ray that took the first would go on behind both. */
#define SHEER_TIE 4e-6

enum faces { FACES_NONE, FACES_FRONT, FACES_BOTH };

/* An instance as rays see it. */
struct member {
    double to_tree[4][4]; /* from view space: three columns and an offset, each padded with 0 */
    const struct instance *instance;
    const struct tree *tree;
    double lag;       /* if it is sheer, SHEER_TIE of its least width, for rays that start within it */
    uint8_t faces[2]; /* that each kind of ray meets */
    bool sheer;
};

struct cast_kernels {
    bool (*nearest)(struct caster *caster, const struct ray *ray, struct hit *hit);
    enum obstacle (*obstacle)(struct caster *caster, const struct ray *ray);
    /* False, with the hits undefined, if the rays are better cast one by one. */
    bool (*bundle)(struct caster *caster, const struct ray rays[BUNDLE_SIZE], struct hit hits[BUNDLE_SIZE]);
};

ISA_DECLARE(struct cast_kernels, cast_kernels);

/* A world is the first member of its forest, which spares each ray a chain of loads. So does `sole`. */
struct forest {
    struct world world;
    const struct cast_kernels *kernels;
    struct member *members; /* for each of the view's instances */
    struct fork *forks;     /* a leaf's number is an instance's */
    uint32_t count;         /* of the members that rays can meet */
    struct member sole;     /* a copy of that one, if the count is 1 */
};

static inline const struct forest *forest_of(const struct world *world)
{
    return (const struct forest *)world;
}
