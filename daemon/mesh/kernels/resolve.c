/* Averages shaded samples into tiles. */
#include <errno.h>

#include "mesh/kernels/canvas.h"

/* Background samples count as the premultiplied background, so an edge over nothing is partly transparent. */
SIMD_INLINE vi32 resolve_block(const struct block *block, ptrdiff_t plane, int samples, vi32 background)
{
    if (samples == 1)
        return vi32_select(block->word, block->word, background);
    vu32 even = vu32_splat(0x20002), odd = even;
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++) {
        vi32 word = block[sample * plane].word;
        vu32 color = (vu32)vi32_select(word, word, background);
        even += color & 0xff00ff;
        odd += color >> 8 & 0xff00ff;
    }
    return (vi32)((even >> 2 & 0xff00ff) | (odd << 6 & 0xff00ff00));
}

static bool tile_is_drawn(const struct canvas *canvas, const struct block *first)
{
    for (int sample = 0; sample < canvas->samples; sample++)
        for (int row = 0; row < TILE_SIZE / BLOCK_HEIGHT; row++) {
            const struct block *blocks = &first[sample * canvas->plane_blocks + row * canvas->row_blocks];
            vi32 any = {0};
            for (int column = 0; column < TILE_SIZE / BLOCK_WIDTH; column++)
                any |= blocks[column].word;
            if (vi32_signs(any))
                return true;
        }
    return false;
}

/* Returns whether the pixels within the width and height are all opaque. */
SIMD_INLINE bool resolve_tile(const struct canvas *canvas, const struct block *first, uint32_t *pixels,
                              int width, int height, int samples)
{
    const vi32 background = (vi32)vu32_splat(canvas->frame->view->background);
    const ptrdiff_t plane = canvas->plane_blocks, row_blocks = canvas->row_blocks;
    vi32 all = vi32_splat(-1);
    for (int y = 0; y < TILE_SIZE; y += BLOCK_HEIGHT, first += row_blocks) {
        vi32 row = vi32_splat(-1);
#pragma GCC unroll 4
        for (int x = 0; x < TILE_SIZE; x += BLOCK_WIDTH) {
            vi32 colors = resolve_block(&first[x / BLOCK_WIDTH], plane, samples, background);
            row &= width >= TILE_SIZE ? colors : colors | (block_lane_x() + x >= width);
            for (int part = 0; part < SIMD_QUADS; part++) {
                quad run = vf32_quad((vf32)colors, part);
                memcpy(&pixels[(y + part) * TILE_SIZE + x], &run, sizeof run);
            }
        }
        all &= row | (block_lane_y() + y >= height);
    }
    return !vi32_signs((all & OPAQUE) != OPAQUE);
}

int resolve_bin(const struct canvas *canvas, struct sheet *sheet)
{
    const struct box bin = canvas->pixels;
    for (int y = 0; y < box_height(bin); y += TILE_SIZE)
        for (int x = 0; x < box_width(bin); x += TILE_SIZE) {
            const struct block *first =
                &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
            if (!tile_is_drawn(canvas, first))
                continue;
            struct cell *cell = sheet_cell(sheet, (bin.x0 + x) / TILE_SIZE, (bin.y0 + y) / TILE_SIZE);
            uint32_t *pixels = cell_replace(cell, sheet->budget);
            if (!pixels)
                return -ENOMEM;
            int width = box_width(bin) - x, height = box_height(bin) - y;
            if (canvas->samples == 1 ? resolve_tile(canvas, first, pixels, width, height, 1)
                                     : resolve_tile(canvas, first, pixels, width, height, SAMPLE_LIMIT))
                cell->kind = CELL_OPAQUE;
        }
    return 0;
}
