/* The kernels' entry points: they draw one bin into the cells of a sheet, or into a depth map. */
#pragma once

#include "mesh/bins.h"
#include "mesh/depth.h"

/* One thread's memory, from the bins' budget. The caller frees all parts. */
struct scratch {
    void *canvas;  /* of canvas_size; it needs no initialization */
    void *layers;  /* NULL until draw_bin needs it */
    void *stencil; /* likewise */
    void *veils;   /* likewise */
};

#define CURTAIN_CELL 16
/* A cluster whose box has fewer pixels for each triangle is not worth drawing twice. */
#define OCCLUDER_PIXELS 128

/* For each square of CURTAIN_CELL pixels, a depth that none of its samples is behind. */
struct curtain {
    int columns, rows;
    float *depths;
};

static inline float *curtain_cell(const struct curtain *curtain, int column, int row)
{
    return &curtain->depths[(size_t)row * curtain->columns + column];
}

/* The functions give 0, -ENOMEM or the error of work_yield. */
struct raster_kernels {
    size_t canvas_size;
    /* The bin's cells must hold the background. */
    int (*draw_bin)(struct scratch *scratch, const struct bins *bins, int bin, struct sheet *sheet,
                    struct work *work);
    int (*draw_depths)(void *canvas, const struct bins *bins, int bin, const struct depth_map *map,
                       struct work *work);
    /* The instances must be opaque. */
    int (*draw_curtain)(void *canvas, const struct bins *bins, int bin, const struct curtain *curtain,
                        struct work *work);
};

ISA_DECLARE(struct raster_kernels, raster_kernels);
