/* Clouds in a view: which of their nodes show in some pixels, and how large their points are there. */
#pragma once

#include "mesh/cloud.h"
#include "mesh/frame.h"

/* Of a disc that is sized by its spacing, in pixels. */
#define CLOUD_MOST_RADIUS 256

/* A cloud's instance in a frame. A disc's radius in pixels is kept between the least and the most. */
struct cloud_place {
    const struct frame *frame;
    const struct instance *instance;
    struct placement placement;
    double scale; /* pixels for one of the mesh's units, at z = 1 in perspective */
    float least_radius, most_radius;
    float coarsest; /* the pixels that a cell may span */
    struct box pixels;
};

/* A node that may show. */
struct cloud_sight {
    const struct cloud_node *node;
    struct box pixels; /* of the view; not empty */
    float depth;       /* no disc in it or under it is nearer */
    bool drawn;        /* it is fine enough; else its children come next */
};

/* False skips the node's children. */
typedef bool cloud_visitor(void *data, const struct cloud_sight *sight);

/* The instance's mesh must have a cloud. False if it is out of view. */
bool cloud_place(struct cloud_place *place, const struct frame *frame, const struct instance *instance);
/* Visits the nodes that may touch the pixels, roughly from the nearest. */
void cloud_walk(const struct cloud_place *place, struct box pixels, cloud_visitor *visit, void *data);

/* The clouds in view, in the scene's order. Read by all threads of one view_render. */
struct clouds {
    struct cloud_place *places;
    size_t count, capacity;
    uint64_t toll;      /* about how many points they draw */
    struct frame frame; /* to light them in: its lamps have no shadow volumes, which know only of faces */
};

/* 0, -ENOMEM or the error of work_yield. clouds_finish is needed either way. */
int clouds_init(struct clouds *clouds, const struct frame *frame, struct budget *budget, struct work *work);
void clouds_finish(struct clouds *clouds);
bool clouds_touch(const struct clouds *clouds, int bin);

/* In view space. */
struct cloud_hit {
    double depth;
    struct vector position, normal; /* the normal is zero if the cloud has none */
};

/* Replaces the hit if a nearer disc shows at that place in the view. 0 or the error of work_yield. */
int cloud_probe(const struct frame *frame, const struct instance *instance, double x, double y,
                struct cloud_hit *hit, struct work *work);

/*
 * A disc bulges toward the eye by its radius, so that each sample shows about its nearest point, and a
 * surface does not hide the points on it. This is the change of depth for each pixel of radius.
 */
static inline double cloud_bulge(const struct frame *frame, double depth)
{
    return (frame->perspective ? depth : 1) / frame->focal;
}
