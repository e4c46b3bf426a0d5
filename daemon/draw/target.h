/*
 * A cell while it is being drawn in. It stays one colour, or shared with the old picture, for as long as it
 * can, and a tile once made is kept through any number of covering fills.
 */
#pragma once

#include "draw/paint.h"
#include "draw/stash.h"
#include "pixel/sheet.h"

#define TILE_LINES (TILE_PIXELS * 4 / CACHE_LINE)

/* Into the second cache, since the first holds the tile that is being drawn in. */
static inline void tile_fetch_line(const uint32_t *pixels, int line)
{
    __builtin_prefetch((const char *)pixels + (ptrdiff_t)line * CACHE_LINE, 0, 2);
}

/* Belongs to the thread that renders its band. */
struct target {
    struct cell *cell;
    enum { TARGET_FLAT, TARGET_INHERITED, TARGET_DRAWN } state;
    bool opaque;      /* known to be */
    uint32_t color;   /* the picture, when flat */
    uint32_t *pixels; /* the picture, when drawn; else spare memory or NULL */
};

void target_init(struct target *target, struct cell *cell);
/*
 * Leaves the picture in the cell, as the simplest kind that is true of its first `width` by `height` pixels.
 */
void target_finish(struct target *target, int width, int height);

/* Brings a target that isn't TARGET_DRAWN into that state. 0 or -ENOMEM. */
int target_open(struct target *target, struct budget *budget, const struct span_kernels *spans);

/* The same for a flat target with spare memory. Meanwhile it fetches the first `lines` of another tile. */
void target_open_fetching(struct target *target, const struct span_kernels *spans, const uint32_t *next,
                          int lines);

/* The same for a caller who then writes every pixel, so that the old picture need not be copied. */
int target_replace(struct target *target, struct budget *budget);

/* The memory that opening it will touch first, which may be allocated for it. NULL if that is refused. */
const uint32_t *target_foresee(struct target *target, struct budget *budget);

/* Blends a colour over the whole cell if that needs no pixels, and says whether it did. */
static inline bool target_cover(struct target *target, uint32_t color)
{
    if (target->state != TARGET_FLAT && color >> 24 != 255)
        return false;
    target->color = pixel_over(color, target->color);
    target->state = TARGET_FLAT;
    return true;
}

/* The same in any mode. */
bool target_blend(struct target *target, uint32_t color, enum blend blend);
