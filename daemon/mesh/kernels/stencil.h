/*
 * Counts, for each sample of a bin and each lamp, the faces of the lamp's volume that lie behind it: up for
 * those turned away and down for the others. The sample is in shadow if the count is above zero.
 */
#pragma once

#include "mesh/kernels/layers.h"
#include "mesh/kernels/pixels.h"
#include "mesh/volumes.h"

#define ALL_SAMPLES (-1)

/* A block in which a triangle is nearer than what has taken some sample. */
struct fragment {
    vi32 wins[SAMPLE_LIMIT];
    vf32 depths[SAMPLE_LIMIT];
    struct block *block;
};

/* The samples that one lamp doesn't reach. */
struct darkness {
    bool any; /* without this, the rest means nothing */
    /* For each level and block of pixels, a byte for each of its samples with a bit for each lane. */
    uint8_t lanes[LAYER_LIMIT][BLOCK_LIMIT];
};

/*
 * One thread's own, and numbered like the canvas's blocks. Receivers are counted a level at a time: first
 * the opaque ones as level 0, and once those are shaded the translucent ones, from the nearest.
 */
struct stencil {
    struct block blocks[BLOCK_LIMIT]; /* a receiver's depth, a little nearer, or NO_DEPTH; and its count */
    vf32 depths[LAYER_LIMIT][BLOCK_LIMIT];
    uint8_t levels[BLOCK_LIMIT]; /* how many depths each block has */
    struct box box;              /* whole blocks, around the present level's receivers */
    float nearest;               /* of them */
    const uint8_t *facings;      /* of the patch's triangles */

    int sample; /* of each pixel, whose darkness is being shaded */
    int held_count;
    uint16_t held[BLOCK_LIMIT / SAMPLE_LIMIT]; /* blocks of pixels that have left facets in place of counts */
    struct darkness darknesses[];              /* numbered like the volumes */
};

#define stencil_count_opaque SIMD_NAME(stencil_count_opaque)
#define stencil_clear SIMD_NAME(stencil_clear)
#define stencil_peel SIMD_NAME(stencil_peel)
#define stencil_count_peeled SIMD_NAME(stencil_count_peeled)
#define stencil_hold_back SIMD_NAME(stencil_hold_back)
#define stencil_release SIMD_NAME(stencil_release)
#define stencil_divides SIMD_NAME(stencil_divides)
#define stencil_dim SIMD_NAME(stencil_dim)
#define stencil_wall SIMD_NAME(stencil_wall)

/* Counts for the samples that have facets. It gives the canvas its stencil, or an error. */
void stencil_count_opaque(struct canvas *canvas, int bin);

/* For translucent receivers: forget the opaque ones, note the depths of all fragments, and count. */
void stencil_clear(struct canvas *canvas);
void stencil_peel(struct canvas *canvas, const struct fragment *fragments, int count);
void stencil_count_peeled(struct canvas *canvas, int bin);

/*
 * Before opaque samples are shaded: in pixels on a shadow's edge, takes the facets from all but the first.
 * If there are any, each other sample must then be released and shaded in turn.
 */
bool stencil_hold_back(struct canvas *canvas);
void stencil_release(struct canvas *canvas, int sample);
/* Whether a shadow's edge passes through a pixel of translucent fragments. */
bool stencil_divides(const struct canvas *canvas, const struct fragment *fragments, int count);

/* Takes the `reach` from those of the surfaces being shaded that are in the volume. */
void stencil_dim(const struct canvas *canvas, const struct volume *volume, struct surface *surfaces,
                 int count);

/* Counts one face, whose corners are moved by x and y subpixels to get the bin's coordinates. */
void stencil_wall(struct canvas *canvas, const struct wall *wall, int32_t x, int32_t y);
