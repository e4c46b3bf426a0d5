/* Blends through a mask, in every mode and with any paint. Every instruction set gives the same bits. */
#pragma once

#include "draw/mask.h"
#include "draw/paint.h"

/* What is blended into a tile, and where. */
struct coat {
    const uint32_t *colors; /* laid out like the tile, or NULL */
    uint32_t color;         /* as in struct paint */
    enum blend blend;
    int first_word, end_word; /* the part of the mask to use */
};

struct blend_kernels {
    /* pixel_blend on each pixel of the mask. The colours are faded to the alpha of `color` first. */
    void (*apply)(uint32_t *pixels, const struct mask *mask, const struct coat *coat);
};

ISA_DECLARE(struct blend_kernels, blend_kernels);

static inline const struct blend_kernels *blend_kernels_for(enum isa isa)
{
    return ISA_SELECT(isa, blend_kernels);
}
