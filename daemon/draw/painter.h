/* Puts paint on one tile, in a box or through a mask. */
#pragma once

#include "draw/blend.h"
#include "draw/kernels.h"
#include "draw/meter.h"
#include "draw/target.h"

/* Belongs to the thread that renders its band. */
struct painter {
    _Alignas(64) uint32_t colors[TILE_PIXELS]; /* where shaders write */
    struct mask box_mask;
    const struct sheet *sheet;
    const struct span_kernels *spans;
    const struct draw_kernels *kernels;
    const struct blend_kernels *blenders;
    struct meter meter;
    int row; /* of tiles */
};

/* One paint on one cell of the painter's row. */
struct dab {
    struct target *target;
    int column;
    struct paint paint;
    enum blend blend;
};

void painter_init(struct painter *painter, const struct sheet *sheet, enum isa isa);

/*
 * These return 0, -ENOMEM or the error of work_yield. A `part` is relative to the tile, and within the sheet.
 */
int painter_mask(struct painter *painter, const struct dab *dab, const struct mask *mask);
int painter_box(struct painter *painter, const struct dab *dab, struct box part);
/* Takes the colours from a tile in place of the paint's shader. */
int painter_tile(struct painter *painter, const struct dab *dab, struct box part, const uint32_t *colors);

/* Blends rows of pixels over. */
int painter_rows(struct painter *painter, struct target *target, int column, struct box part,
                 const uint32_t *from, int stride, bool opaque);

/* painter_box for a colour that is blended over. */
static inline int painter_color(struct painter *painter, struct target *target, int column, struct box part,
                                uint32_t color)
{
    if (target->state != TARGET_DRAWN || (part.x0 | part.y0) == 0)
        return painter_box(painter, &(struct dab){target, column, {color}, BLEND_OVER}, part);
    uint32_t *to = target->pixels + (ptrdiff_t)part.y0 * TILE_SIZE + part.x0;
    if (color >> 24 == 255)
        painter->spans->fill(to, TILE_SIZE, box_width(part), box_height(part), color);
    else
        painter->spans->over_color(to, TILE_SIZE, box_width(part), box_height(part), color);
    return 0;
}
