/* Averages shaded samples, under their layers, into tiles. */
#include <errno.h>

#include "mesh/kernels/layers.h"

SIMD_INLINE vi32 sample_colors(const struct canvas *canvas, const struct block *block, vi32 background,
                               bool layered)
{
    vi32 colors = vi32_select(block->word, block->word, background);
    return layered ? layers_flatten(canvas->layers, block - canvas->blocks, colors) : colors;
}

/* Background samples count as the premultiplied background, so an edge over nothing is partly transparent. */
SIMD_INLINE vi32 resolve_block(const struct canvas *canvas, const struct block *block, ptrdiff_t plane,
                               int samples, vi32 background, bool layered)
{
    if (samples == 1)
        return sample_colors(canvas, block, background, layered);
    vu32 even = vu32_splat(0x20002), odd = even;
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++) {
        vu32 color = (vu32)sample_colors(canvas, &block[sample * plane], background, layered);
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

static bool tile_is_layered(const struct canvas *canvas, const struct block *first)
{
    if (!canvas->layers)
        return false;
    const uint8_t *counts = &canvas->layers->counts[first - canvas->blocks];
    unsigned any = 0;
    for (int sample = 0; sample < canvas->samples; sample++)
        for (int row = 0; row < TILE_SIZE / BLOCK_HEIGHT && !any; row++)
            for (int column = 0; column < TILE_SIZE / BLOCK_WIDTH; column++)
                any |= counts[sample * canvas->plane_blocks + row * canvas->row_blocks + column];
    return any;
}

/* Returns whether the pixels within the width and height are all opaque. */
SIMD_INLINE bool resolve_tile(const struct canvas *canvas, const struct block *first, uint32_t *pixels,
                              int width, int height, int samples, bool layered)
{
    const vi32 background = (vi32)vu32_splat(canvas->frame->view->background);
    const ptrdiff_t plane = canvas->plane_blocks, row_blocks = canvas->row_blocks;
    vi32 all = vi32_splat(-1);
    for (int y = 0; y < TILE_SIZE; y += BLOCK_HEIGHT, first += row_blocks) {
        vi32 row = vi32_splat(-1);
#pragma GCC unroll 4
        for (int x = 0; x < TILE_SIZE; x += BLOCK_WIDTH) {
            vi32 colors = resolve_block(canvas, &first[x / BLOCK_WIDTH], plane, samples, background, layered);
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

static bool resolve_any_tile(const struct canvas *canvas, const struct block *first, uint32_t *pixels,
                             int width, int height, bool layered)
{
    if (layered)
        return resolve_tile(canvas, first, pixels, width, height, canvas->samples, true);
    return canvas->samples == 1 ? resolve_tile(canvas, first, pixels, width, height, 1, false)
                                : resolve_tile(canvas, first, pixels, width, height, SAMPLE_LIMIT, false);
}

int resolve_bin(const struct canvas *canvas, struct sheet *sheet)
{
    const struct box bin = canvas->pixels;
    for (int y = 0; y < box_height(bin); y += TILE_SIZE)
        for (int x = 0; x < box_width(bin); x += TILE_SIZE) {
            const struct block *first =
                &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
            bool layered = tile_is_layered(canvas, first);
            if (!layered && !tile_is_drawn(canvas, first))
                continue;
            struct cell *cell = sheet_cell(sheet, (bin.x0 + x) / TILE_SIZE, (bin.y0 + y) / TILE_SIZE);
            uint32_t *pixels = cell_replace(cell, sheet->budget);
            if (!pixels)
                return -ENOMEM;
            if (resolve_any_tile(canvas, first, pixels, box_width(bin) - x, box_height(bin) - y, layered))
                cell->kind = CELL_OPAQUE;
        }
    return 0;
}
