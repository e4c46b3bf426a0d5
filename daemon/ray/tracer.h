/* Recursive Whitted tracing of one pixel of one pass. */
#pragma once

#include "ray/photons.h"

/* Shadow rays to a lamp with a radius, from a site that counts for much of its pixel. */
#define SOFT_RAYS 4

/* One thread's. */
struct tracer {
    struct caster caster;
    const struct photons *photons; /* or NULL */
    int pass;

    /* Of the pixel. */
    uint32_t pixel;
    struct dice dice;
    double shift[2]; /* of the points on a lamp, which differs between neighbours */
    bool gathered;   /* it has taken light from photons */
};

/* The light of PBR sites, whose tone mapping must wait until the noise of photons is averaged out. */
struct glow {
    struct vector light; /* premultiplied by the cover */
    double cover;
};

/* A pixel is the colour plus the glow. */
struct sample {
    struct vector color; /* sRGB values, premultiplied */
    double alpha;
    struct glow glow;
};

/* The range of a colour with light from photons, whose noise would lose its mean if cut off at 0 and 1. */
#define SAMPLE_FLOOR (-2)
#define SAMPLE_CEILING 6

/* What shows at a pixel, given its ray of sight and what that has hit, which must be something. */
struct sample tracer_sample(struct tracer *tracer, int x, int y, const struct ray *ray,
                            const struct hit *hit);

/* The share of each of the frame's lamps that gets to a site, which has this weight in its pixel. */
void tracer_reach(struct tracer *tracer, const struct site *site, double weight, struct vector *reach);
