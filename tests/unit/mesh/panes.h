/* A square that fills an orthographic view, a unit to a pixel, so that tests can work out each pixel. */
#pragma once

#include "mesh/vector.h"
#include "staging.h"

#define PANE_HALF 200

/* Not to be moved, since the stage points into it. */
struct pane {
    struct shape shape;
    struct prop prop;
    struct light light; /* white, from the camera */
    struct stage stage;
    struct budget budget;
};

/* White, without ambient light. Texture coordinates run from 0 to `repeats`. */
void pane_init(struct pane *pane, enum shading shading, float repeats);
void pane_finish(struct pane *pane);

/* Gives the material a map, which the pane owns. Without pixels it is opaque noise. */
struct map *pane_map(struct pane *pane, enum map_kind kind, int width, int height, const uint32_t *pixels);

/* Where a pixel's centre is in the world. */
struct vector pane_point(int x, int y);
/* The pixel in the middle of the picture. */
uint32_t pane_middle(const struct pane *pane);

/* Red, green and blue from 0 to 1, and a tolerance in 8-bit steps. */
struct vector color_of(uint32_t pixel);
void assert_color(uint32_t pixel, struct vector expected, double tolerance);
