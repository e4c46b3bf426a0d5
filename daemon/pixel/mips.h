/* An image and its ever smaller copies, for textures. They never change, so any thread may read them. */
#pragma once

#include "pixel/image.h"

#define MIP_LIMIT 32

struct mip {
    const uint32_t *pixels;
    int width, height, stride;
    float size[2]; /* the width and height again, so that a kernel need not convert them */
};

/*
 * The first level is the image itself. Each next one has half the size, rounded down, until 1x1, and a border
 * of one pixel all around that repeats the opposite side.
 */
struct mips {
    int count;
    struct mip levels[MIP_LIMIT];
    uint32_t pixels[];
};

/* Makes image->mips, from the image's budget, unless it is there. 0, -ENOMEM or the error of work_yield. */
int mips_make(struct image *image, struct work *work);
