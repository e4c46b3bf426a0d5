/* The shadow volumes of a frame's lamps. docs/shadows.md describes the method. */
#pragma once

#include "mesh/bins.h"
#include "mesh/volume.h"

/* Once made, all threads read it. */
struct volumes {
    /* The frame again, with only the casters, from both sides and without a far plane. */
    struct instance *casters;
    struct view view;
    struct frame frame;
    struct bins caps; /* the casters' own triangles, which close every volume toward its lamp */
    size_t count;
    struct volume items[];
};

/* Whether an instance's shadow under `shadows=volume` has holes that only a map can show. */
bool volumes_leave_to_map(const struct instance *instance, const struct light *light);

/*
 * Gives volumes to the frame and to the lamps whose shadows may be in view. `triangles` is the toll so far.
 * 0, -ENOMEM, an excess or the error of work_yield; finish it either way.
 */
int volumes_init(struct frame *frame, uint64_t triangles, struct budget *budget, struct work *work);
void volumes_finish(struct frame *frame);
