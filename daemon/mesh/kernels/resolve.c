/* Averages shaded samples, under their layers, into tiles. */
#include <errno.h>

#include "mesh/kernels/layers.h"

/* A new tile is in no near cache, and stores alone fetch few lines at a time. */
#define ROWS_AHEAD 8
#define LINE_PIXELS 16
#define BIN_TILES 4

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

SIMD_INLINE void prefetch_rows(const uint32_t *pixels, int rows)
{
#pragma GCC unroll 8
    for (int i = 0; i < rows * TILE_SIZE; i += LINE_PIXELS)
        __builtin_prefetch(&pixels[i], 1);
}

/* Blocks that lie side by side make a whole vector for each row. */
SIMD_INLINE void store_blocks(uint32_t *pixels, const vi32 colors[SIMD_QUADS])
{
#if SIMD_LANES == 8
    vu32_store(pixels, (vu32)__builtin_shufflevector(colors[0], colors[1], 0, 1, 2, 3, 8, 9, 10, 11));
    vu32_store(pixels + TILE_SIZE,
               (vu32)__builtin_shufflevector(colors[0], colors[1], 4, 5, 6, 7, 12, 13, 14, 15));
#else
    vu32_store(pixels, (vu32)colors[0]);
#endif
}

/* Returns whether the pixels within the width and height are all opaque. `next` will be written next. */
SIMD_INLINE bool resolve_tile(const struct canvas *canvas, const struct block *first, uint32_t *pixels,
                              const uint32_t *next, int width, int height, int samples, bool layered)
{
    const vi32 background = (vi32)vu32_splat(canvas->frame->view->background);
    const ptrdiff_t plane = canvas->plane_blocks, row_blocks = canvas->row_blocks;
    vi32 all = vi32_splat(-1);
    for (int y = 0; y < TILE_SIZE; y += BLOCK_HEIGHT, first += row_blocks) {
        vi32 row = vi32_splat(-1);
        const uint32_t *later = y + ROWS_AHEAD < TILE_SIZE ? &pixels[(y + ROWS_AHEAD) * TILE_SIZE]
                                                           : &next[(y + ROWS_AHEAD - TILE_SIZE) * TILE_SIZE];
        prefetch_rows(later, BLOCK_HEIGHT);
#pragma GCC unroll 4
        for (int x = 0; x < TILE_SIZE; x += SIMD_LANES) {
            vi32 colors[SIMD_QUADS];
#pragma GCC unroll 2
            for (int i = 0; i < SIMD_QUADS; i++) {
                colors[i] =
                    resolve_block(canvas, &first[x / BLOCK_WIDTH + i], plane, samples, background, layered);
                row &= width >= TILE_SIZE ? colors[i]
                                          : colors[i] | (block_lane_x() + x + i * BLOCK_WIDTH >= width);
            }
            store_blocks(&pixels[y * TILE_SIZE + x], colors);
        }
        all &= row | (block_lane_y() + y >= height);
    }
    return !vi32_signs((all & OPAQUE) != OPAQUE);
}

/* A tile of the bin in which something was drawn. */
struct target {
    const struct block *first;
    struct cell *cell;
    uint32_t *pixels;
    int width, height;
    bool layered;
};

static bool resolve_target(const struct canvas *canvas, const struct target *to, const uint32_t *next)
{
    if (to->layered)
        return resolve_tile(canvas, to->first, to->pixels, next, to->width, to->height, canvas->samples,
                            true);
    if (canvas->samples > 1)
        return resolve_tile(canvas, to->first, to->pixels, next, to->width, to->height, SAMPLE_LIMIT, false);
    if (to->width < TILE_SIZE)
        return resolve_tile(canvas, to->first, to->pixels, next, to->width, to->height, 1, false);
    return resolve_tile(canvas, to->first, to->pixels, next, TILE_SIZE, to->height, 1, false);
}

int resolve_bin(const struct canvas *canvas, struct sheet *sheet)
{
    const struct box bin = canvas->pixels;
    struct target targets[BIN_TILES];
    int count = 0;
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
            if (!count)
                prefetch_rows(pixels, ROWS_AHEAD);
            targets[count++] =
                (struct target){first, cell, pixels, box_width(bin) - x, box_height(bin) - y, layered};
        }
    for (int i = 0; i < count; i++)
        if (resolve_target(canvas, &targets[i], targets[min_int(i + 1, count - 1)].pixels))
            targets[i].cell->kind = CELL_OPAQUE;
    return 0;
}
