/*
 * The span kernels in vectors. The first and the last vector of a row may overlap their neighbours. They are
 * computed before anything is stored, so no pixel is blended twice.
 */
#include <stddef.h>

#include "pixel/simd_pixel.h"
#include "pixel/spans.h"

enum kind { FILL, OVER_COLOR, COPY, OVER, OVER_FADED };

/* What is done to each pixel of a block. `from` is only read by the kinds that have a source. */
struct block {
    enum kind kind;
    uint32_t *to;
    const uint32_t *from;
    ptrdiff_t stride, from_stride;
    int width, height;
    vu32 colors;
    vu16 opacity;
};

SIMD_INLINE vu32 result_of(const struct block *block, vu32 source, vu32 below)
{
    switch (block->kind) {
    case FILL:
        return block->colors;
    case OVER_COLOR:
        return pixels_over(block->colors, below);
    case COPY:
        return source;
    case OVER:
        return pixels_over(source, below);
    default:
        return pixels_over(pixels_scale(source, block->opacity), below);
    }
}

SIMD_INLINE vu32 result_at(const struct block *block, int x)
{
    return result_of(block, block->kind >= COPY ? vu32_load(block->from + x) : block->colors,
                     vu32_load(block->to + x));
}

/* A row of fewer pixels than lanes, as two groups of `part` pixels from its ends, which may overlap. */
SIMD_INLINE vu32 load_ends(const uint32_t *row, int width, int part)
{
    typedef uint64_t pairs __attribute__((vector_size(SIMD_BYTES)));
    if (part == 1)
        return (vu32){row[0]};
#if SIMD_LANES == 8
    if (part == 4) {
        uint32_t __attribute__((vector_size(16))) first, last;
        memcpy(&first, row, sizeof first);
        memcpy(&last, row + width - 4, sizeof last);
        return __builtin_shufflevector(first, last, 0, 1, 2, 3, 4, 5, 6, 7);
    }
#endif
    uint64_t first, last;
    memcpy(&first, row, sizeof first);
    memcpy(&last, row + width - 2, sizeof last);
    return (vu32)(pairs){first, last};
}

SIMD_INLINE void store_ends(uint32_t *row, int width, int part, vu32 pixels)
{
    memcpy(row, &pixels, (size_t)part * sizeof *row);
    if (part > 1)
        memcpy(row + width - part, (uint32_t *)&pixels + part, (size_t)part * sizeof *row);
}

SIMD_INLINE void next_row(struct block *block)
{
    block->to += block->stride;
    if (block->kind >= COPY)
        block->from += block->from_stride;
}

SIMD_INLINE void do_narrow(struct block block, int part)
{
    for (int y = 0; y < block.height; y++, next_row(&block)) {
        vu32 source = block.kind >= COPY ? load_ends(block.from, block.width, part) : block.colors;
        store_ends(block.to, block.width, part,
                   result_of(&block, source, load_ends(block.to, block.width, part)));
    }
}

SIMD_INLINE void do_vector(const struct block *block, int x)
{
    if (block->kind == OVER && pixels_all_opaque(vu32_load(block->from + x)))
        vu32_store(block->to + x, vu32_load(block->from + x));
    else if (block->kind != OVER || !pixels_all_zero(vu32_load(block->from + x)))
        vu32_store(block->to + x, result_at(block, x));
}

/* The vectors between the first and the last are aligned, since a store across cache lines takes longer. */
SIMD_INLINE void do_rows(struct block block, bool has_middle)
{
    int last = block.width - SIMD_LANES, middle = SIMD_LANES - (int)((uintptr_t)block.to / 4 % SIMD_LANES);
    for (int y = 0; y < block.height; y++, next_row(&block)) {
        vu32 start = result_at(&block, 0), end = result_at(&block, last);
        if (has_middle) {
#pragma GCC unroll 2
            for (int x = middle; x < last; x += SIMD_LANES)
                do_vector(&block, x);
        }
        vu32_store(block.to, start);
        vu32_store(block.to + last, end);
    }
}

SIMD_INLINE void do_block(struct block block)
{
    if (block.width > 2 * SIMD_LANES)
        do_rows(block, true);
    else if (block.width >= SIMD_LANES)
        do_rows(block, false);
    else if (SIMD_LANES == 8 && block.width >= 4)
        do_narrow(block, SIMD_LANES / 2);
    else if (block.width >= 2)
        do_narrow(block, 2);
    else if (block.width == 1)
        do_narrow(block, 1);
}

static void fill(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    do_block((struct block){FILL, to, NULL, stride, 0, width, height, vu32_splat(color)});
}

static void over_color(uint32_t *to, int stride, int width, int height, uint32_t color)
{
    do_block((struct block){OVER_COLOR, to, NULL, stride, 0, width, height, vu32_splat(color)});
}

static void copy(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height)
{
    do_block((struct block){COPY, to, from, stride, from_stride, width, height});
}

static void over(uint32_t *to, int stride, const uint32_t *from, int from_stride, int width, int height,
                 uint32_t opacity)
{
    if (opacity == 255)
        do_block((struct block){OVER, to, from, stride, from_stride, width, height});
    else
        do_block((struct block){OVER_FADED, to, from, stride, from_stride, width, height,
                                .opacity = factors_from(vu32_splat(opacity))});
}

const struct span_kernels SIMD_NAME(span_kernels) = {fill, over_color, copy, over};
