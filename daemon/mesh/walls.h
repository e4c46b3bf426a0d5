/*
 * The faces of a shadow volume that are not the casters' own triangles: its sides and its far end, clipped,
 * snapped and listed for each row of bins.
 */
#pragma once

#include "mesh/frame.h"

/* In subpixels. */
struct peg {
    int32_t x, y;
    float depth;
};

/* It adds `weight` to the count of each sample that it covers and lies behind. */
struct wall {
    struct peg pegs[3]; /* from the top down */
    int16_t weight;
    bool bends_right; /* the middle corner is to the right of the long edge */
};

/* The part of a wall within a row of bins. */
struct panel {
    uint32_t wall;
    uint16_t x0, x1; /* the pixels of the view that it may touch */
    float furthest;  /* of its depths */
};

/* Made by one thread, and then read by all. Zero is empty. Corners count from the centre of the view. */
struct walls {
    struct wall *items;
    size_t count, capacity;
    struct panel *panels;
    size_t *starts;  /* for each row of bins and one more, an index into panels; NULL if there are none */
    uint64_t pixels; /* about how many they cover */
};

/* A corner of a wall before it is clipped. */
struct post {
    struct vector at; /* in view space */
    bool snapped; /* it is a vertex of a mesh that needs no clipping, and the peg is where that is drawn */
    struct peg peg;
};

/* A vertex of a placed mesh, to the bit where vertices_project has it, so that walls meet its triangles. */
struct post post_on_mesh(const struct frame *frame, const struct placement *placement, struct vector vertex);

/*
 * A triangle that is counter-clockwise from outside `weight` volumes, or from inside if that is negative.
 * False if it has no area.
 */
bool wall_init(struct wall *wall, struct peg a, struct peg b, struct peg c, int weight);

/* Adds what is in view of such a triangle. 0 or -ENOMEM. */
int walls_add(struct walls *walls, const struct frame *frame, const struct post *const posts[3], int weight,
              struct budget *budget);
/* Makes the panels. 0, -ENOMEM, an excess or the error of work_yield. */
int walls_sort(struct walls *walls, const struct frame *frame, struct budget *budget, struct work *work);
void walls_finish(struct walls *walls);
