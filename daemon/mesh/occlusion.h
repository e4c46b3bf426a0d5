/*
 * A pyramid of depths, from drawing the few faces that look largest before all else. The rasterizer itself
 * draws them, at every sample of the picture, so whatever shows through a crack there does so here.
 */
#pragma once

#include "mesh/cluster.h"
#include "mesh/frame.h"
#include "mesh/raster.h"

#define OCCLUSION_LEVELS 12

/* It starts as zeros. Each level's cells are twice as wide as those of the one before. */
struct occlusion {
    const struct frame *frame;
    struct curtain levels[OCCLUSION_LEVELS];
    int level_count; /* 0 where it would not pay, and then it hides nothing */
};

/* 0, -ENOMEM, an excess or the error of work_yield. Finish it either way. */
int occlusion_init(struct occlusion *occlusion, const struct frame *frame, enum isa isa,
                   struct budget *budget, struct work *work);
void occlusion_finish(struct occlusion *occlusion);

/* True only if no face within the box can take a sample. */
bool occlusion_hides(const struct occlusion *occlusion, const struct placement *placement,
                     const struct bounds *bounds);
