/* An image and its ever smaller copies, for textures. They never change, so any thread may read them. */
#pragma once

#include "pixel/image.h"

/* The levels of the largest image, and one more. */
#define MIP_LIMIT 16

/* A texel's channels, from blue to alpha and less 128, each followed by that of the texel below. */
struct mip_pair {
    int8_t channels[4][2];
};

/*
 * Level 0 is the image itself. Each next one has half the size, rounded down, until 1x1, which comes twice.
 * They are stored as pairs, so that two neighbours are the four texels of a bilinear filter, with a border
 * that repeats the opposite side: a column on the left and the right, and a row above.
 */
struct mips {
    int count;
    /* Index 0 is level 1. The width is in the low half, and an origin is the pair of texel (0, 0). */
    uint32_t sizes[MIP_LIMIT], origins[MIP_LIMIT];
    struct mip_pair pairs[];
};

/* Makes image->mips, from the image's budget, unless it is there. If that budget has a shelf, they last only
 * as long as the caller's loan. 0, -ENOMEM or the error of work_yield. */
int mips_make(struct image *image, struct work *work);
