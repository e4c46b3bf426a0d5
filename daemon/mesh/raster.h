/* The kernels' entry point: draws one bin into the cells of a sheet. */
#pragma once

#include "mesh/bins.h"

struct raster_kernels {
    /* A canvas is one thread's scratch memory, aligned to 64 and needing no initialization. */
    size_t canvas_size;
    /* The bin's cells must hold the background. 0, -ENOMEM or the error of work_yield. */
    int (*draw_bin)(void *canvas, const struct bins *bins, int bin, struct sheet *sheet, struct work *work);
};

ISA_DECLARE(struct raster_kernels, raster_kernels);
