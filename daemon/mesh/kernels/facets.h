/* Turns triangles that have won samples into the planes from which their pixels are shaded. */
#pragma once

#include "mesh/kernels/scan.h"

/* Marks a facet's entry in finish_numbers if it needs its style. */
#define FACET_STYLED 0x8000

/* A triangle in each lane. In pixels: where corner 0 is, and how the shares of corners 1 and 2 change. */
struct slopes {
    vf32 x, y, per_x[2], per_y[2];
    vf32 depth[3];
    vi32 back;
};

/* In pixels: where each lane's scan starts, and its triangle's width and height together. */
struct footing {
    vf32 x, y, extent;
};

#define facets_add SIMD_NAME(facets_add)
#define facets_add_piece SIMD_NAME(facets_add_piece)
#define facets_paint SIMD_NAME(facets_paint)
#define facets_note SIMD_NAME(facets_note)
#define facets_reset SIMD_NAME(facets_reset)

/* Makes the next facets from those lanes of the patch's vector of triangles that have a bit in `winners`. */
void facets_add(struct canvas *canvas, int first, const struct slopes *slopes, unsigned winners);
/* Makes the next facet from a piece of one triangle. Its corner k has the shares blends[k] of the whole's. */
void facets_add_piece(struct canvas *canvas, int triangle, const struct slopes *slopes,
                      const float *const blends[3]);
/*
 * For a subject that is not lit per pixel and needs no style. Returns those of the lanes that need no facet,
 * since `paints` is within half a level of their colours.
 */
unsigned facets_paint(struct canvas *canvas, int first, const struct slopes *slopes,
                      const struct footing *footing, unsigned lanes, struct paints *paints);
/* Gives the subject's finish and style to the facets from `first` on, which wait for pixels_shade. */
void facets_note(struct canvas *canvas, int first);
/* Frees all facets. */
void facets_reset(struct canvas *canvas);
