/* A world to cast rays into, and brute force in double precision to judge them by. */
#pragma once

#include "../mesh/staging.h"
#include "ray/world.h"

struct gallery {
    struct budget budget;
    struct pool *pool;
    struct view view;
    struct frame frame;
    struct instance *instances;
    struct mesh **meshes; /* a reference for each instance */
    const struct prop *props;
    enum isa isa;
    struct world *world; /* while it is open */
    uint32_t seed;
    void (*visit)(struct gallery *gallery, struct caster *caster);
};

/* Neighbouring props of one shape share a mesh. They must outlive it. The view may still be changed. */
struct gallery *gallery_create(const struct prop *props, size_t count, int threads);
/* Asserts that all memory has come back. */
void gallery_destroy(struct gallery *gallery);

/* Makes a world for each instruction set, and calls `visit` with it. */
void gallery_tour(struct gallery *gallery, void (*visit)(struct gallery *gallery, struct caster *caster));

void gallery_corners(const struct gallery *gallery, const struct hit *hit, struct vector corners[3]);
/* A triangle of any instance, and a point of it, at random. */
struct hit gallery_pick(struct gallery *gallery, struct vector *point);
struct vector gallery_direction(struct gallery *gallery);

/* Asserts that brute force finds the same, to this distance. False if the ray is too near an edge to tell. */
bool gallery_judge(const struct gallery *gallery, const struct ray *ray, const struct hit *hit,
                   double tolerance);
