/* Recorded operations, and their rendering in bands of one row of tiles. */
#pragma once

#include "draw/kernels.h"
#include "draw/paint.h"
#include "draw/stencil.h"

/* Where an operation's coverage comes from. */
enum source {
    SOURCE_BOX,
    SOURCE_ROUND_BOX,
    SOURCE_EDGES,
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
            bool even_odd, aliased;
            int x0, x1; /* the pixels they span, regardless of the clip */
        } edges;
        const struct stencil *stencil;
        uint32_t group_opacity;
    };
};

/* Written by the recording thread, and constant while it is rendered. */
struct batch {
    struct op *ops;
    size_t count, capacity;
    const struct edge *edges;

    struct box bounds; /* of all operations */
    int widest_path;
    int64_t effort; /* a guess in nanoseconds */
};

/* The sheet must have cells for the batch's bounds. 0, -ENOMEM or the error of work_yield. */
int batch_render(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work);
