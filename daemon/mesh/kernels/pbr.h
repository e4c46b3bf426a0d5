/* glTF's metallic-roughness model, from its maps to the tone-mapped colour. */
#pragma once

#include "mesh/kernels/texture.h"

/* How a facet lies in each pixel. */
struct slant {
    vf32 per_x, per_y; /* the change of its depth: in perspective, as a share of the depth */
    vf32 side;         /* negative on a back face */
};

/* Arrays of up to RUN_LENGTH. */
struct pbr_input {
    const struct material *material;
    struct surface *surfaces;
    const struct texel *texels;         /* of the colour map */
    const struct texel *tints;          /* NULL without vertex colours */
    const struct footprint *footprints; /* NULL without maps */
    const struct slant *slants;         /* read only if there are footprints */
    struct lookups *lookups;            /* likewise */
    int count;
};

#define pbr_shade SIMD_NAME(pbr_shade)

/* Gives sRGB values. */
void pbr_shade(struct canvas *canvas, const struct pbr_input *input, struct triple *colors);
