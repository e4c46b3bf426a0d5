/* The copy into scan-out memory, per instruction set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "pixel/isa.h"

struct scanout_kernels {
    /* `pitch` is in bytes and `stride` in pixels. The stores are visible to the device on return. */
    void (*xrgb8888)(uint8_t *to, size_t pitch, const uint32_t *from, ptrdiff_t stride, int width,
                     int height);
};

ISA_DECLARE(struct scanout_kernels, scanout_kernels);
