/* The way into scan-out memory, per instruction set. */
#pragma once

#include "output/output.h"

struct scanout_kernels {
    /* As scanout_write, but `placed` is in the memory's coordinates. The device sees the stores on return. */
    void (*write)(const struct scanout *scanout, struct box placed, const uint32_t *pixels, ptrdiff_t stride);
};

ISA_DECLARE(struct scanout_kernels, scanout_kernels);
