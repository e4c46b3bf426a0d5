/* What sampler.c and its kernels share. */
#pragma once

#include "draw/matrix.h"
#include "draw/paint.h"
#include "pixel/image.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"

/* The most source pixels from one pixel to the next that the kernels' 16.16 positions have room for. */
#define SAMPLER_MAX_STEP 8

/* Constant once it is made. */
struct sampler {
    struct shader shader;
    struct image *image;
    struct matrix inverse; /* from the sheet to the image */
    bool repeat;
};

struct sampler_kernels {
    /* Bilinear shaders, for an image with its sides along the sheet's, and for any other. */
    void (*upright)(const struct shader *shader, struct box pixels, uint32_t *tile);
    void (*turned)(const struct shader *shader, struct box pixels, uint32_t *tile);
};

ISA_DECLARE(struct sampler_kernels, sampler_kernels);

/* The column or row that stands for one that may lie outside. */
static inline int sampler_wrap(int index, int size, bool repeat)
{
    if ((unsigned)index < (unsigned)size)
        return index;
    return repeat ? (index % size + size) % size : clamp_int(index, 0, size - 1);
}

/* A position near the image that gives the same pixels for a tile's width of steps either way. */
static inline double sampler_near(double position, int size, bool repeat)
{
    const double reach = (SAMPLER_MAX_STEP + 1) * TILE_SIZE;
    if (repeat)
        position -= floor(position / size) * size;
    return clamp_double(position, -reach, size + reach);
}
