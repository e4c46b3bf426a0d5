/*
 * A triangle touches under half of the blocks in its box. To find those, each lane keeps its own triangle and
 * all walk their boxes in step, a block at a time and column by column.
 */
#pragma once

#include "mesh/kernels/scan.h"

#define SURVEY_STEPS 64

/* A triangle in each lane. Steps are per block. */
struct surveyors {
    vi32 last_column, last_row; /* -1 in a lane that is not in use */
    int columns, rows;          /* of the largest box */
    /* Each edge's value is its greatest in the block. The depth is that of the first pixel. */
    struct scan start, across, down;
};

struct survey {
    vu32 touched[SURVEY_STEPS / 32]; /* a bit for each step */
    vf32 depths[SURVEY_STEPS];
    struct stop {
        int32_t place; /* x and y in subpixels from the first block, as a pair */
        int32_t bytes; /* from the first block */
    } stops[SURVEY_STEPS];
};

SIMD_INLINE void survey_walk(struct survey *survey, const struct surveyors *from, int row_blocks)
{
    struct scan top = from->start;
    vu32 missed = {0}, earlier = {0}; /* the last step is the highest bit */
    vi32 columns_left = from->last_column;
    int step = 0;
    for (int column = 0; column < from->columns; column++, columns_left -= 1) {
        struct scan at = top;
        struct stop stop = {column * BLOCK_WIDTH * SUBPIXELS, column * (int)sizeof(struct block)};
        vi32 rows_left = from->last_row | columns_left >> 31;
        for (int end = step + from->rows; step < end; step++, rows_left -= 1) {
            if (__builtin_expect(step == 32, 0))
                earlier = missed;
            missed = missed >> 1 | (vu32)((at.edges[0] | at.edges[1] | at.edges[2] | rows_left) & INT32_MIN);
            survey->depths[step] = at.depth;
            survey->stops[step] = stop;
            stop.place += BLOCK_HEIGHT * SUBPIXELS << 16;
            stop.bytes += row_blocks * (int)sizeof(struct block);
            at = scan_add(at, from->down);
        }
        top = scan_add(top, from->across);
    }
    const vu32 latest = ~missed >> (-step & 31);
    survey->touched[0] = step > 32 ? ~earlier : latest;
    survey->touched[1] = step > 32 ? latest : (vu32){0};
}

/* Like scan_painting, for the blocks that one lane touches. `slopes` are those of its edges, as pairs. */
SIMD_INLINE vi32 survey_scan(struct canvas *canvas, const struct survey *survey, int lane,
                             const struct sweep *sweep, const vi32 slopes[3], int samples,
                             enum scan_mode mode, vi32 facet, const struct paint *paint)
{
    const ptrdiff_t plane = canvas->plane_blocks;
    struct tally tally = {vi32_splat(-1)};
    uint64_t steps = survey->touched[0][lane] | (uint64_t)survey->touched[1][lane] << 32;
    for (; steps; steps &= steps - 1) {
        const size_t step = (size_t)__builtin_ctzll(steps);
        const vi32 place = vi32_splat(survey->stops[step].place);
        struct scan at = {.depth = vf32_splat(survey->depths[step][lane])};
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            at.edges[k] = sweep->start.edges[k] + vi32_dot16(slopes[k], place);
        struct block *block = (struct block *)((char *)sweep->first + survey->stops[step].bytes);
        if (paint) {
            const vu16 column =
                (vu16){0} + (uint16_t)((survey->stops[step].place & 0xffff) / (BLOCK_WIDTH * SUBPIXELS));
            const vu16 row = (vu16){0} + (uint16_t)((uint32_t)survey->stops[step].place /
                                                    (BLOCK_HEIGHT * SUBPIXELS << 16));
            facet = paint_colors(paint_move(*paint, paint->across * column + paint->down * row));
        }
        scan_block(block, plane, at, sweep, samples, mode, facet, &tally);
    }
    return scan_end(canvas, tally, mode);
}
