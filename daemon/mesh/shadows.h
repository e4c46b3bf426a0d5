/* Draws the shadow maps of a frame's lamps. docs/shadows.md describes the method. */
#pragma once

#include "mesh/depth.h"
#include "mesh/shadow_fit.h"

/* One map, whose depths grow toward the light. Once drawn, all threads read it. */
struct cascade {
    float begin, end;   /* the view's z that it serves */
    float to_map[3][4]; /* from view space to the space of the map's frame */
    float scale, focal; /* of that transform, and of that frame */
    float texel;        /* 1 / focal */
    int width, height;
    struct depth_map depths;
};

struct shadow {
    bool perspective;
    float radius; /* of the filter, in texels */
    int count;
    struct cascade cascades[CASCADE_LIMIT];
};

/* Gives shadows to the lamps that cast any. Results as for view_render; finish it either way. */
int shadows_init(struct frame *frame, enum isa isa, struct budget *budget, struct work *work);
void shadows_finish(struct frame *frame);

/* Calls toll_triangles for each map that shadows_init would draw. */
int shadows_toll(struct frame *frame, uint64_t *total, struct budget *budget, struct work *work);
