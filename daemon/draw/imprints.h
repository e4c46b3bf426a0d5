/*
 * A stencil made of many small blocks of coverage, such as glyphs. Where they overlap, their levels add up.
 */
#pragma once

#include "draw/stencil.h"
#include "pixel/isa.h"

#define IMPRINT_CHUNK 16
#define IMPRINT_GROUP 32

struct imprint {
    struct box box;        /* in pixels of the sheet; may be empty */
    const uint8_t *levels; /* rows padded with zeros to a multiple of IMPRINT_CHUNK */
    int stride;
};

struct imprints {
    struct stencil stencil;
    const struct imprint *items;
    size_t count;
    struct box *groups; /* the bounds of each IMPRINT_GROUP items, which are best near each other */
    const struct draw_kernels *kernels;
};

static inline size_t imprints_group_count(size_t count)
{
    return (count + IMPRINT_GROUP - 1) / IMPRINT_GROUP;
}

/* `groups` has room for imprints_group_count boxes. Both arrays must last as long as the stencil. */
void imprints_init(struct imprints *imprints, const struct imprint *items, size_t count, struct box *groups,
                   enum isa isa);
