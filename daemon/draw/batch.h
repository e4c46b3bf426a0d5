/* Recorded operations, and their rendering in bands of one row of tiles. */
#pragma once

#include <errno.h>

#include "draw/kernels.h"
#include "draw/paint.h"
#include "draw/stash.h"
#include "draw/stencil.h"

/* Where an operation's coverage comes from. */
enum source {
    SOURCE_BOX,
    SOURCE_ROUND_BOX,
    SOURCE_EDGES,
    SOURCE_FACET, /* so few edges that each tile is worked out by itself */
    SOURCE_STENCIL,
    SOURCE_GROUP, /* the grouped operations since the last of these, as one picture; never BLEND_SOURCE */
};

/* One paint through one shape. */
struct op {
    struct box bounds;                  /* the pixels it may change; never empty, and within the sheet */
    struct box clip;                    /* fixed point */
    const struct stencil *clip_stencil; /* or NULL */
    struct paint paint;
    uint8_t source, blend;
    bool clipped; /* whether the clip cuts the shape */
    bool grouped;
    union {
        struct box box; /* fixed point */
        struct round_box round_box;
        struct {
            size_t first;
            size_t count;
            const struct bundle *bundles; /* or NULL */
            bool even_odd, aliased;
            int x0, x1; /* the pixels they span, regardless of the clip */
        } edges;
        const struct stencil *stencil;
        uint32_t group_opacity;
    };
};

/* An operation's bounds within one row of tiles, or later within one tile, and relative to that. */
struct slice {
    uint16_t x0, x1;
    uint8_t y0, y1;
    uint32_t color;      /* without an operation, it is blended over those pixels */
    const struct op *op; /* or NULL */
};

#define CHUNK_SLICES 31

struct chunk {
    struct slice slices[CHUNK_SLICES];
    struct chunk *next;
};

/* The slices of one row of tiles, in order. All chunks but the last are full. */
struct bin {
    struct chunk *first, *last;
    int room; /* in the last */
};

static inline const struct slice *chunk_end(const struct chunk *chunk, const struct bin *bin)
{
    return chunk->slices + CHUNK_SLICES - (chunk->next ? 0 : bin->room);
}

/* Written by the recording thread, and constant while it is rendered. */
struct batch {
    struct stash stash; /* holds the operations and bins */
    struct bin *bins;   /* one for each row of the sheet's tiles */
    size_t count;
    const struct edge *edges;

    struct box bounds; /* of all operations */
    int widest_path;
    int64_t effort;    /* a guess in nanoseconds */
    bool skips_hidden; /* leaves out of a tile what a later opaque box wholly hides */
};

/* These return 0 or -ENOMEM. The first comes before any slice is added. */
int batch_open(struct batch *batch, struct budget *budget, int height);
int batch_extend(struct batch *batch, struct budget *budget, struct bin *bin);

/* Lists an operation, or else a box of one colour, in each row that its bounds touch. 0 or -ENOMEM. */
static inline int batch_add(struct batch *batch, struct budget *budget, struct box bounds, uint32_t color,
                            const struct op *op)
{
    struct bin *bin = &batch->bins[bounds.y0 >> TILE_SHIFT];
    int y0 = bounds.y0 & (TILE_SIZE - 1);
    for (int y1 = y0 + box_height(bounds); y1 > 0; y1 -= TILE_SIZE, y0 = 0, bin++) {
        if (!bin->room && batch_extend(batch, budget, bin) < 0)
            return -ENOMEM;
        bin->last->slices[CHUNK_SLICES - bin->room--] = (struct slice){(uint16_t)bounds.x0,
                                                                       (uint16_t)bounds.x1,
                                                                       (uint8_t)y0,
                                                                       (uint8_t)min_int(y1, TILE_SIZE),
                                                                       color,
                                                                       op};
    }
    batch->count++;
    return 0;
}

/* The sheet must have cells for the batch's bounds. 0, -ENOMEM or the error of work_yield. */
int batch_render(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work);
/* Frees what was recorded. */
void batch_clear(struct batch *batch);
