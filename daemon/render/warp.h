/*
 * Shows a picture scaled and turned, in up to three stages: it is halved until it is at most four times too
 * large, stretched to its size (interpolated when enlarged, averaged by area when reduced), and turned with
 * bilinear sampling. A pixel's value doesn't depend on the box it is asked in.
 */
#pragma once

#include "draw/matrix.h"
#include "render/kernels.h"

/* One direction of the stretch. Pixel n is a mean around (n + 0.5 - origin) * step, within `low` and `high`.
 */
struct warp_axis {
    double origin, step;
    int low, high;
};

struct warp {
    int halvings;
    bool stretches, turns;
    struct warp_axis x, y;
    struct matrix turn;
    struct matrix unturn; /* from a pixel's column and row to a source position, in whole 2^-TURN_SHIFTs */
};

/*
 * The matrix must be invertible, and not mirror. Around the picture all is transparent, unless it stays
 * upright and has `edges`, which then stay sharp.
 */
void warp_init(struct warp *warp, const struct matrix *to_display, struct box edges);

/* Around where a box of the picture has an effect, and around what a box of the display is made from. */
struct box warp_reach(const struct warp *warp, struct box source);
struct box warp_source(const struct warp *warp, struct box box);

struct warp_picture {
    /* Paints at most a tile's size of it. */
    void (*paint)(const struct warp_picture *picture, struct box box, uint32_t *to, int stride);
    /* True if it is quick to tell that a box of any size has one colour. */
    bool (*plain)(const struct warp_picture *picture, struct box box, uint32_t *color);
    enum isa isa;
};

/* For a box of at most a tile's size. */
void warp_paint(const struct warp *warp, const struct warp_picture *picture, struct box box,
                uint32_t to[TILE_PIXELS]);
