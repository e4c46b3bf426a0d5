/* Shades the subject's facets at once, for passes that cannot wait for pixels_shade. */
#pragma once

#include "mesh/kernels/lighting.h"

/* A block's first pixel, within the bin. */
struct site {
    int x, y;
};

#define shading_colors SIMD_NAME(shading_colors)
#define shading_alpha SIMD_NAME(shading_alpha)

/*
 * In both, the facet is one that facets_add or facets_add_piece made of the present subject, whose material
 * is masked, blended or a shadow catcher. Pixels outside the triangle get harmless values.
 */

/* Gives premultiplied 0xAARRGGBB for up to RUN_LENGTH blocks. Several at once are faster. */
void shading_colors(struct canvas *canvas, int facet, const struct site *sites, int count, vi32 *colors);
/* The product of the alphas of the material, the vertices and the texture, from 0 to 1. */
vf32 shading_alpha(const struct canvas *canvas, int facet, struct site site);
