/* What gradient.c and its kernels share. */
#pragma once

#include "draw/matrix.h"
#include "draw/paint.h"
#include "pixel/isa.h"

/* A pixel's offset is clamped to these, which lie within the first ramp and the last. */
#define OFFSET_LOWEST (-1.0F)
#define OFFSET_HIGHEST 2.0F

/* The offsets from `start` up to but without `end`. Colours are red, green, blue and alpha from 0 to 255. */
struct ramp {
    float start, end, scale; /* `scale` is one over their difference */
    float color[4], change[4];
};

/* Constant once it is made. */
struct gradient_shader {
    struct shader shader;
    /* From the sheet to where the origin is (0, 0) and the axis (1, 0). */
    struct matrix inverse;
    /* Either one ramp, whose end colours go on for ever, or several that leave no offset out. */
    size_t count;
    struct ramp ramps[];
};

struct gradient_kernels {
    /* One for each enum gradient_kind. */
    void (*shade[3])(const struct shader *shader, struct box pixels, uint32_t *tile);
};

ISA_DECLARE(struct gradient_kernels, gradient_kernels);
