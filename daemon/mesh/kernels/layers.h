/*
 * The translucent fragments over each sample of a bin, sorted from the nearest. Stacks are numbered like the
 * canvas's blocks. A layer's words are premultiplied colours; a lane with fewer fragments than its stack has
 * layers ends in transparent ones at NO_DEPTH.
 */
#pragma once

#include "mesh/kernels/canvas.h"
#include "pixel/simd_pixel.h"

/* With more fragments than this over one sample, the furthest two become one. */
#define LAYER_LIMIT 8
#define NO_DEPTH (-INFINITY)

/* One thread's own. Memory is touched only as deep as the stacks grow. */
struct layers {
    struct block blocks[LAYER_LIMIT][BLOCK_LIMIT];
    uint8_t counts[BLOCK_LIMIT];
};

#define layers_add SIMD_NAME(layers_add)

/*
 * Puts premultiplied colours over one of the canvas's blocks, in the lanes where `covered` is negative. The
 * caller has tested their depths against the block's. At equal depth the earlier fragment is in front.
 */
void layers_add(struct canvas *canvas, const struct block *block, vi32 covered, vf32 depth, vi32 colors);

/* Two channels at once, each divided by 255 and rounded. */
SIMD_INLINE vu32 layers_scale(vu32 channels, vu32 factor)
{
    vu32 product = channels * factor + 0x800080;
    return (product + (product >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
}

/* A channel of `front` exceeds its alpha where light is added. */
SIMD_INLINE vi32 layers_over(vi32 front, vi32 back)
{
    return (vi32)pixels_over((vu32)front, (vu32)back);
}

/* A stack over the colours behind it. */
SIMD_INLINE vi32 layers_flatten(const struct layers *layers, ptrdiff_t stack, vi32 colors)
{
    for (int i = layers->counts[stack]; i-- > 0;)
        colors = layers_over(layers->blocks[i][stack].word, colors);
    return colors;
}
