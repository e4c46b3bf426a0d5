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

/* All but the first are boxes of whole pixels that are blended over, and need no struct op. */
enum slice_kind { SLICE_OP, SLICE_COLOR, SLICE_ROWS, SLICE_OPAQUE_ROWS };

/* An operation's bounds within one row of tiles, or later within one tile, and relative to that. */
struct slice {
    uint16_t x0, x1;
    uint8_t y0, y1;
    uint8_t kind;
    union {
        uint32_t color, stride;
    };
    union {
        const void *source;
        const struct op *op;
        const uint32_t *rows; /* what its first pixel gets */
    };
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

/*
 * Lists a slice in each row that `bounds` touches. 0 or -ENOMEM. Its fields are passed and stored one by one,
 * since copying a struct that was just filled in waits for those stores.
 */
static inline __attribute__((always_inline)) int batch_add(struct batch *batch, struct budget *budget,
                                                           struct box bounds, enum slice_kind kind,
                                                           uint32_t color_or_stride, const void *source)
{
    struct bin *bin = &batch->bins[bounds.y0 >> TILE_SHIFT];
    int y0 = bounds.y0 & (TILE_SIZE - 1), y1 = y0 + box_height(bounds);
    for (batch->count++;; bin++) {
        if (!bin->room && batch_extend(batch, budget, bin) < 0)
            return -ENOMEM;
        struct slice *slice = &bin->last->slices[CHUNK_SLICES - bin->room--];
        slice->x0 = (uint16_t)bounds.x0;
        slice->x1 = (uint16_t)bounds.x1;
        slice->y0 = (uint8_t)y0;
        slice->y1 = (uint8_t)min_int(y1, TILE_SIZE);
        slice->kind = (uint8_t)kind;
        slice->color = color_or_stride;
        slice->source = source;
        if (y1 <= TILE_SIZE)
            return 0;
        if (kind >= SLICE_ROWS)
            source = slice->rows + (size_t)(TILE_SIZE - y0) * slice->stride;
        y0 = 0;
        y1 -= TILE_SIZE;
    }
}

/* The sheet must have cells for the batch's bounds. 0, -ENOMEM or the error of work_yield. */
int batch_render(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work);
/* Frees what was recorded. */
void batch_clear(struct batch *batch);
