/* Turns a bin's two nearest depths into a depth map's texels and cells. */
#include "mesh/kernels/canvas.h"

/*
 * In texels of depth behind the nearest surface. They bound the light that leaks onto receivers which are not
 * in the map: past a caster with something far behind it, and past one with nothing.
 */
#define MIDPOINT_REACH 4
#define LONE_REACH 1

#define CELL_COLUMNS (DEPTH_CELL / BLOCK_WIDTH)
#define CELL_ROWS (DEPTH_CELL / BLOCK_HEIGHT)

/* A texel's side, as a depth, is fixed + growth * depth. */
struct gauge {
    vf32 far, fixed, growth;
};

/* A bit for each cell of a row in which anything was drawn. */
static uint32_t find_drawn(const struct canvas *canvas, int top, vf32 far)
{
    const ptrdiff_t stride = canvas->row_blocks;
    const struct block *blocks = &canvas->blocks[top / BLOCK_HEIGHT * stride];
    uint32_t drawn = 0;
    for (int cell = 0; cell * DEPTH_CELL < box_width(canvas->pixels); cell++, blocks += CELL_COLUMNS) {
        vf32 nearest = far;
#pragma GCC unroll 16
        for (int i = 0; i < CELL_ROWS * CELL_COLUMNS; i++)
            nearest = vf32_max(blocks[i / CELL_COLUMNS * stride + i % CELL_COLUMNS].depth, nearest);
        drawn |= (uint32_t)(vi32_signs(nearest > far) != 0) << cell;
    }
    return drawn;
}

/* The greatest lane of each vector. */
SIMD_INLINE quad gather_bounds(vf32 bounds[4])
{
    vf32_transpose(bounds);
    vf32 most = vf32_max(vf32_max(bounds[0], bounds[1]), vf32_max(bounds[2], bounds[3]));
    const quad last = vf32_quad(most, SIMD_QUADS - 1);
    return vf32_quad(vf32_max(most, vf32_join((const quad *[]){&last, &last})), 0);
}

/* The upper half of a float: the nearest surface's slope between two texels at opposite sides of a cell. */
SIMD_INLINE uint32_t find_slope(float from, float to)
{
    const float slope = (to - from) * (1.0F / (DEPTH_CELL - 1));
    uint32_t bits;
    memcpy(&bits, &slope, sizeof bits);
    return bits >> 16;
}

SIMD_INLINE struct depth_cell resolve_cell(const struct block *blocks, ptrdiff_t stride, float *const *rows,
                                           int left, const struct gauge *gauge)
{
    const vf32 nothing = vf32_splat(-INFINITY);
    vf32 low = -nothing, high = nothing, base = nothing;
    const struct block *middle = &blocks[CELL_ROWS / 2 * stride], *bottom = &blocks[(CELL_ROWS - 1) * stride];
    const uint32_t across = find_slope(middle->depth[0], middle[CELL_COLUMNS - 1].depth[BLOCK_WIDTH - 1]);
    const uint32_t down = find_slope(blocks[1].depth[0], bottom[1].depth[SIMD_LANES - BLOCK_WIDTH]);
    const vf32 per_x = (vf32)vi32_splat((int32_t)(across << 16)),
               per_y = (vf32)vi32_splat((int32_t)(down << 16));
    const vf32 per_row = per_y * vf32_from_int(vi32_splat(BLOCK_HEIGHT));
    vf32 rise = vf32_madd(per_x, vf32_from_int(block_lane_x()) - DEPTH_CELL_HALF,
                          per_y * (vf32_from_int(block_lane_y()) - DEPTH_CELL_HALF));
    for (int y = 0; y < DEPTH_CELL; y += BLOCK_HEIGHT, blocks += stride) {
#pragma GCC unroll 2
        for (int column = 0; column < CELL_COLUMNS; column++) {
            vf32 nearest = blocks[column].depth, second = (vf32)blocks[column].word;
            vf32 texel = vf32_madd(nearest, gauge->growth, gauge->fixed);
            vi32 paired = second > gauge->far;
            vf32 half = (nearest - second) * 0.5F;
            nearest = vf32_select(nearest > gauge->far, nearest, nothing);
            vf32 depths =
                nearest - vf32_select(paired, vf32_min(half, texel * MIDPOINT_REACH), texel * LONE_REACH);
            low = vf32_min(depths, low);
            high = vf32_max(depths, high);
            base = vf32_max(depths - (column ? rise + per_x * BLOCK_WIDTH : rise), base);
#pragma GCC unroll 2
            for (int k = 0; k < BLOCK_HEIGHT; k++)
                *(quad *)&rows[y + k][left + column * BLOCK_WIDTH] = vf32_quad(depths, k);
        }
        rise += per_row;
    }
    const quad bounds = gather_bounds((vf32[]){high, -low, base, base});
    return (struct depth_cell){bounds[0], -bounds[1], bounds[2], down << 16 | across};
}

void resolve_depths(const struct canvas *canvas, const struct depth_map *map)
{
    const struct frame *frame = canvas->frame;
    const struct box bin = canvas->pixels;
    const float step = (float)(1 / frame->focal);
    const struct gauge gauge = {vf32_splat((float)frame_depth(frame, frame->far)),
                                vf32_splat(frame->perspective ? 0 : step),
                                vf32_splat(frame->perspective ? step : 0)};
    const ptrdiff_t stride = canvas->row_blocks;
    uint32_t next = find_drawn(canvas, 0, gauge.far);
    for (int y = bin.y0; y < bin.y1; y += DEPTH_CELL) {
        const uint32_t drawn = next;
        next = y + DEPTH_CELL < bin.y1 ? find_drawn(canvas, y + DEPTH_CELL - bin.y0, gauge.far) : 0;
        const struct block *blocks = &canvas->blocks[(y - bin.y0) / BLOCK_HEIGHT * stride];
        struct depth_cell *cells = depth_map_cell(map, bin.x0 / DEPTH_CELL, y / DEPTH_CELL);
        for (int x = bin.x0, cell = 0; x < bin.x1; x += DEPTH_CELL, cell++, blocks += CELL_COLUMNS) {
            /* A bin's rows are too short for the processor to see them coming. Two cells share a line. */
            if (cell % 2 == 0 && next >> cell & 3)
#pragma GCC unroll 8
                for (int row = DEPTH_CELL; row < 2 * DEPTH_CELL; row++)
                    __builtin_prefetch(&map->rows[y + row][x], 1);
            cells[cell] =
                drawn >> cell & 1 ? resolve_cell(blocks, stride, &map->rows[y], x, &gauge) : DEPTH_CELL_EMPTY;
        }
    }
}
