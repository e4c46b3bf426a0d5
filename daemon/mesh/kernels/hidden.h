/* Finds out that something is hidden before it is drawn. */
#pragma once

#include "mesh/kernels/canvas.h"

/*
 * Whether all samples in a rectangle of blocks are nearer than a depth: in a depth map, twice over. This
 * costs a tenth of scanning them, and what shows mostly does so in the first row, so no coarser copy of the
 * depths is kept.
 */
SIMD_INLINE bool blocks_hide(const struct canvas *canvas, const struct block *first, int columns, int rows,
                             float depth)
{
    if (canvas->exhaustive)
        return false;
    const vf32 nearest = vf32_splat(depth_with_slack(depth));
    const size_t field =
        canvas->frame->depth_only ? offsetof(struct block, word) : offsetof(struct block, depth);
    for (int row = 0; row < rows; row++, first += canvas->row_blocks) {
        vi32 shows = {0};
#pragma GCC unroll 4
        for (int column = 0; column < columns; column++)
            shows |= (vf32)vu32_load((const char *)&first[column] + field) <= nearest;
        if (vi32_signs(shows))
            return false;
    }
    return true;
}

/* The same for a box of the bin's pixels, which is not empty. */
SIMD_INLINE bool box_hides(const struct canvas *canvas, struct box box, float depth)
{
    const int column = box.x0 / BLOCK_WIDTH, columns = (box.x1 - 1) / BLOCK_WIDTH - column + 1;
    const int row = box.y0 / BLOCK_HEIGHT, rows = (box.y1 - 1) / BLOCK_HEIGHT - row + 1;
    const struct block *first = &canvas->blocks[row * canvas->row_blocks + column];
    for (int sample = 0; sample < canvas->samples; sample++, first += canvas->plane_blocks)
        if (!blocks_hide(canvas, first, columns, rows, depth))
            return false;
    return true;
}
