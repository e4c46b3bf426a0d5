/* What small and large triangles share: the inner loop. */
#pragma once

#include "mesh/kernels/canvas.h"
#include "mesh/kernels/paint.h"

/* How far from a pixel's centre its samples reach, in subpixels. */
#define SAMPLE_REACH 96

/* The standard positions, in subpixels from the pixel's centre. */
SIMD_INLINE int sample_x(int samples, int sample)
{
    static const int offsets[SAMPLE_LIMIT] = {-32, 96, -96, 32};
    return samples == 1 ? 0 : offsets[sample];
}

SIMD_INLINE int sample_y(int samples, int sample)
{
    return samples == 1 ? 0 : 64 * sample - SAMPLE_REACH;
}

/* Three edge functions, which are negative outside the triangle, and the depth: values or steps. */
struct scan {
    vi32 edges[3];
    vf32 depth;
};

SIMD_INLINE struct scan scan_add(struct scan a, struct scan b)
{
    return (struct scan){{a.edges[0] + b.edges[0], a.edges[1] + b.edges[1], a.edges[2] + b.edges[2]},
                         a.depth + b.depth};
}

/* A rectangle of blocks, and a triangle's values there. */
struct sweep {
    struct block *first;
    int columns, rows;
    struct scan start, across, down;
    /* What each adds, if several are scanned at once. The first adds only depth. */
    struct scan samples[SAMPLE_LIMIT];
};

SIMD_INLINE struct scan scan_sample(struct scan at, const struct scan *offsets, int samples, int sample)
{
    if (sample)
        return scan_add(at, offsets[sample]);
    if (samples > 1)
        at.depth += offsets[0].depth;
    return at;
}

SIMD_INLINE vi32 scan_inside(struct scan at)
{
    return ~(at.edges[0] | at.edges[1] | at.edges[2]);
}

/* Keeps the two nearest depths, in a depth map's block. */
SIMD_INLINE void block_sound(struct block *block, vi32 inside, vf32 depth)
{
    depth = vf32_select(inside, depth, vf32_splat(-INFINITY));
    block->word = (vi32)vf32_max(vf32_min(block->depth, depth), (vf32)block->word);
    block->depth = vf32_max(depth, block->depth);
}

enum scan_mode {
    SCAN_TAKE,  /* writes the depth and the facet's number where the triangle is strictly nearest */
    SCAN_WATCH, /* the same, and notes ties in the canvas */
    SCAN_TRY,   /* writes nothing, and counts a tie as won */
    SCAN_SOUND, /* for a depth map; it wins nothing */
    SCAN_COUNT, /* for a stencil: adds what stands for the facet's number where the triangle is behind */
};

/* Negative in the lanes where that has happened to some sample. */
struct tally {
    vi32 lost, tied;
};

SIMD_INLINE void scan_block(struct block *block, ptrdiff_t plane, struct scan first,
                            const struct sweep *sweep, int samples, enum scan_mode mode, vi32 facet,
                            struct tally *tally)
{
#pragma GCC unroll 4
    for (int sample = 0; sample < samples; sample++, block += plane) {
        const struct scan at = scan_sample(first, sweep->samples, samples, sample);
        if (mode == SCAN_SOUND) {
            block_sound(block, scan_inside(at), at.depth);
            continue;
        }
        const vf32 old = block->depth;
        if (mode == SCAN_COUNT) {
            block->word =
                (vi32)((vu32)block->word + (vu32)(facet & scan_inside(at) >> 31 & (at.depth < old)));
            continue;
        }
        /* Selecting by what loses lets the old word stay a memory operand. */
        const vi32 loses =
            ~scan_inside(at) | (mode == SCAN_TRY ? ~(at.depth >= old) : vf32_not_above(at.depth, old));
        if (mode == SCAN_WATCH)
            tally->tied |= scan_inside(at) & (at.depth == old);
        if (mode != SCAN_TRY) {
            block->depth = vf32_select(loses, old, at.depth);
            block->word = vi32_select(loses, block->word, facet);
        }
        tally->lost &= loses;
    }
}

SIMD_INLINE vi32 scan_end(struct canvas *canvas, struct tally tally, enum scan_mode mode)
{
    if (mode == SCAN_WATCH)
        canvas->tied |= vi32_signs(tally.tied) != 0;
    return ~tally.lost;
}

/* Like scan_blocks, but with `paint` it writes colours instead of the facet's number. */
SIMD_INLINE vi32 scan_painting(struct canvas *canvas, const struct sweep *sweep, int samples,
                               enum scan_mode mode, vi32 facet, const struct paint *paint)
{
    struct paint top_paint = paint ? *paint : (struct paint){0};
    const ptrdiff_t row_blocks = canvas->row_blocks, plane = canvas->plane_blocks;
    struct block *top = sweep->first;
    struct scan start = sweep->start;
    int columns = sweep->columns;
    struct tally tally = {vi32_splat(-1)};
    do {
        struct scan at = start;
        struct paint colors = top_paint;
        struct block *block = top++;
        int rows = sweep->rows;
        do {
            scan_block(block, plane, at, sweep, samples, mode, paint ? paint_colors(colors) : facet, &tally);
            colors = paint_move(colors, colors.down);
            at = scan_add(at, sweep->down);
            block += row_blocks;
        } while (--rows);
        start = scan_add(start, sweep->across);
        top_paint = paint_move(top_paint, top_paint.across);
    } while (--columns);
    return scan_end(canvas, tally, mode);
}

/* Returns a vector with a negative lane if the triangle won any sample. */
SIMD_INLINE vi32 scan_blocks(struct canvas *canvas, const struct sweep *sweep, int samples,
                             enum scan_mode mode, vi32 facet)
{
    return scan_painting(canvas, sweep, samples, mode, facet, NULL);
}
