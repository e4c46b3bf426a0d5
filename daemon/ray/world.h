/* What rays meet: a frame's instances, under a hierarchy of their own. Everything is in view space. */
#pragma once

#include "mesh/cluster.h"
#include "mesh/frame.h"

/* Never changes after world_create, so any thread may read it. */
struct world {
    const struct frame *frame;
    enum isa isa;
    struct placement *placements; /* of each of the view's instances */
    struct vector low, high;      /* around all that rays can meet; low.x > high.x if that is nothing */
};

/* One thread's handle for casting rays, which yields for it. Initialize the first two members. */
struct caster {
    const struct world *world;
    struct work *work;
    unsigned effort; /* since the last yield */
    int error;       /* of work_yield; from then on every ray misses at once */
};

enum ray_kind {
    RAY_SIGHT, /* passes through the backs of one-sided faces, unless they transmit */
    RAY_LIGHT, /* meets both sides, but not shadow catchers or the faces that only hide wireframes */
};

struct ray {
    struct vector origin, direction; /* the direction has length 1 */
    double near, far;                /* hits lie strictly between; far may be INFINITY */
    enum ray_kind kind;
};

struct hit {
    double distance;
    const struct instance *instance; /* NULL for a miss */
    const struct cluster *cluster;
    int triangle;
    float u, v; /* the weights of its second and third corner */
    bool back;  /* as the rasterizer would judge it, mirrored instances included */
};

/*
 * Builds the trees of meshes that have none yet. They are borrowed from the shelf, so a loan must outlive the
 * world, as must the frame. Lines, points and faces that are not drawn are left out. 0, -ENOMEM or the error
 * of work_yield.
 */
int world_create(const struct frame *frame, enum isa isa, struct budget *budget, struct work *work,
                 struct world **world);
/* Accepts NULL. */
void world_destroy(struct world *world);

/*
 * No ray slips between triangles that share an edge. Of two at one distance, a solid one is hit before a
 * sheer one, and else the earlier instance's. The same ray with `near` at a hit's distance finds what is
 * behind it. Within a mesh, positions are as precise as floats of the size of the triangle's coordinates and
 * the ray's.
 */
bool world_nearest(struct caster *caster, const struct ray *ray, struct hit *hit);

#define BUNDLE_SIDE 4
#define BUNDLE_SIZE (BUNDLE_SIDE * BUNDLE_SIDE)

/* The same for the rays of sight through a square of pixels, row by row, which is faster. */
void world_nearest_bundle(struct caster *caster, const struct ray rays[BUNDLE_SIZE],
                          struct hit hits[BUNDLE_SIZE]);

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SHEER, /* only faces that are masked, blended or transmit, which the caller must look at */
    OBSTACLE_SOLID,
};

enum obstacle world_obstacle(struct caster *caster, const struct ray *ray);

/* The ray of sight between the near and far planes at a place on the screen, in pixels from the top left. */
static inline struct ray world_eye_ray(const struct world *world, double x, double y)
{
    const struct frame *frame = world->frame;
    struct vector across = {x - frame->view->width / 2.0, y - frame->view->height / 2.0, 0};
    const double pixel = 1 / frame->focal;
    if (!frame->perspective)
        return (struct ray){vector_scale(across, pixel), {0, 0, 1}, frame->near, frame->far, RAY_SIGHT};
    across.z = frame->focal;
    const double length = vector_length(across), stretch = length * pixel;
    return (struct ray){
        {0}, vector_scale(across, 1 / length), frame->near * stretch, frame->far * stretch, RAY_SIGHT};
}

/* The same for a square of places that are a pixel apart, from the top left one. */
void world_eye_bundle(const struct world *world, double x, double y, struct ray rays[BUNDLE_SIZE]);

/* Goes on past a hit, and past the neighbouring triangle's if the hit is on their edge. */
static inline void ray_pass(struct ray *ray, const struct hit *hit)
{
    ray->near = hit->distance * (1 + 0x1p-21);
}
