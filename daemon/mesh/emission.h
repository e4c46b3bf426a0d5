/*
 * Particles for the rasterizer. Each is a function of its number and its age, so a picture needs only to be
 * told which are alive. docs/particles.md has the formulas.
 */
#pragma once

#include "mesh/cluster.h"
#include "mesh/view.h"
#include "protocol/limits.h"

enum sprite_shape { SPRITE_DISC, SPRITE_PUFF, SPRITE_SQUARE, SPRITE_POINT };
enum sprite_blend { SPRITE_OVER, SPRITE_ADD, SPRITE_GLOW };

/* Colours, not premultiplied, at rising shares of a life. */
struct ramp {
    int count;
    float offsets[LIMIT_PARTICLE_STOPS], colors[LIMIT_PARTICLE_STOPS][4];
};

/* The keys of `particles` that say how each one moves and looks. */
struct emitter {
    double life;
    float vary, extent[3], velocity[3], spread[3], gravity[3];
    float drag, sway, gust, frequency, tumble, streak;
    int size_count;
    float sizes[LIMIT_PARTICLE_STOPS];
    struct ramp color, palette;
    enum sprite_shape shape;
    enum sprite_blend blend;
    bool round, lit;
    uint32_t seed;
};

/* Particles that were born at even intervals, from the youngest. Their numbers count down. */
struct brood {
    uint32_t number, count;
    double age, interval;
};

#define BROOD_LIMIT 16
#define TRAIL_KNOTS 64

/* Where a moving emitter was. Knot k is of the age `first + k * step`, and they span a life. */
struct trail {
    double first, step;
    double knots[TRAIL_KNOTS][3][4];
};

/* An emitter at one moment. It never changes once a mesh has it. */
struct emission {
    struct annex annex;
    struct emitter emitter;
    struct material material; /* for its instance. Its colour and colour map multiply the particles'. */
    double time;              /* the emitter's own */
    double near, far;         /* in place of the camera's, which may fit the other contents tightly */
    double reach;             /* nothing shows further from the emitter, in its own units */
    uint64_t capacity;        /* no more are alive at any time */
    int brood_count;
    struct brood broods[BROOD_LIMIT];
    struct trail *trail; /* NULL if all were born where the instance is */
};

/* Makes a mesh that has only a zeroed emission. That frees its trail. 0, -ENOMEM or work_yield's error. */
int emission_create(struct budget *budget, struct work *work, struct mesh **mesh, struct emission **emission);

/* Or NULL. */
static inline const struct emission *emission_of(const struct instance *instance)
{
    return (const struct emission *)instance->mesh->annexes[ANNEX_SPRITES];
}
