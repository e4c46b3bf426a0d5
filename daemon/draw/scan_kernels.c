/*
 * Compiled once for each instruction set. An edge is cut into a piece for each row, a lane each, and the
 * pieces' deltas are worked out four pixels at a time. Lengths are in fixed point, but held as floats. Areas
 * are rounded before they are differenced, so a piece's deltas sum to exactly its height.
 */
#include "draw/scan_kernels.h"

#include <stdlib.h>

#include "pixel/simd_float.h"

/* An upright piece is taken to be this wide, which keeps a divisor above zero. */
#define NARROWEST 0x1p-12F

typedef uint32_t delta_quad __attribute__((vector_size(16)));

struct pieces {
    vi32 first, last; /* the indices of the deltas that they change */
    vf32 reach;       /* from their left end to the right side of the next pixel to work out */
    vf32 width;
    vf32 weight; /* twice the signed height, over the width */
    vf32 passed; /* how much of the width lies left of that pixel */
    vi32 area;   /* in the pixel before it */
};

/* Moves on by a pixel, and gives its deltas. */
SIMD_INLINE vf32 next_deltas(struct pieces *pieces)
{
    vf32 enters = pieces->passed, leaves = vf32_min(pieces->reach, pieces->width);
    vf32 right = enters * FIXED_ONE + (leaves - enters) * (pieces->reach - (enters + leaves) * 0.5F);
    vi32 area = vf32_round(right * pieces->weight), deltas = area - pieces->area;
    pieces->area = area;
    pieces->passed = leaves;
    pieces->reach += FIXED_ONE;
    return (vf32)deltas;
}

SIMD_INLINE void add_four_pixels(uint32_t *deltas, uint8_t *marks, struct pieces *pieces, int rows)
{
    vf32 columns[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        columns[i] = next_deltas(pieces);
    quad added[SIMD_LANES];
    vf32_store_quads(added, columns[0], columns[1], columns[2], columns[3]);

    /* A piece that has ended adds zeros, and stays where it is. */
    uint32_t starts[SIMD_LANES], first_runs[SIMD_LANES], last_runs[SIMD_LANES];
    vu32 start = (vu32)vi32_min(pieces->first, pieces->last);
    vu32_store(starts, start);
    vu32_store(first_runs, start / RUN_LENGTH);
    vu32_store(last_runs, (vu32)vi32_min(pieces->first + 3, pieces->last) / RUN_LENGTH);
    pieces->first += 4;

    for (int row = 0; row < rows; row++) {
        delta_quad sum;
        memcpy(&sum, deltas + starts[row], sizeof sum);
        sum += (delta_quad)added[row];
        memcpy(deltas + starts[row], &sum, sizeof sum);
        marks[first_runs[row]] = marks[last_runs[row]] = 1;
    }
}

/* An edge from the top down. */
struct line {
    float top, top_x, slope;
    float left, right; /* which rounding must not carry it past */
};

SIMD_INLINE vf32 x_at(struct line line, vf32 y)
{
    return vf32_clamp(line.top_x + (y - line.top) * line.slope, line.left, line.right);
}

SIMD_INLINE vi32 pixel_of(vf32 x)
{
    return __builtin_convertvector(x, vi32) >> FIXED_SHIFT;
}

static int add_edge(struct scanner *scan, const struct edge *edge)
{
    int down = -(edge->y0 < edge->y1), dx = edge->x1 - edge->x0, dy = edge->y1 - edge->y0;
    struct line line = {(float)min_int(edge->y0, edge->y1), (float)(edge->x1 - (dx & down)),
                        (float)dx / (float)dy, (float)min_int(edge->x0, edge->x1),
                        (float)max_int(edge->x0, edge->x1)};
    int top = max_int(min_int(edge->y0, edge->y1), scan->y0 * FIXED_ONE);
    int bottom = min_int(max_int(edge->y0, edge->y1), scan->y1 * FIXED_ONE);
    vi32 ends = pixel_of(x_at(line, (vf32){(float)top, (float)bottom}));
    scan->x0 = min_int(scan->x0, min_int(ends[0], ends[1]));
    scan->x1 = max_int(scan->x1, max_int(ends[0], ends[1]) + SCAN_REACH);

    uint32_t *deltas = scan->deltas;
    uint8_t *marks = scan->marks;
    int stride = scan->stride, end = (bottom + FIXED_ONE - 1) >> FIXED_SHIFT;
    for (int row = top >> FIXED_SHIFT; row < end; row += SIMD_LANES) {
        vi32 rows = vi32_lane_numbers() + row, row_starts = vi32_dot16(rows, vi32_splat(stride));
        vf32 y = vf32_from_int(rows << FIXED_SHIFT);
        vf32 upper = vf32_clamp(y, (float)top, (float)bottom),
             lower = vf32_clamp(y + FIXED_ONE, (float)top, (float)bottom);
        vf32 from = x_at(line, upper), to = x_at(line, lower), left = vf32_min(from, to),
             right = vf32_max(from, to);
        vf32 width = vf32_max(right - left, vf32_splat(NARROWEST));
        struct pieces pieces = {row_starts + pixel_of(left), row_starts + pixel_of(right) + 1,
                                vf32_from_int((pixel_of(left) + 1) << FIXED_SHIFT) - left, width,
                                (lower - upper) * (float)(-2 * (down | 1)) / width};
        do
            add_four_pixels(deltas, marks, &pieces, min_int(end - row, SIMD_LANES));
        while (vi32_signs(pieces.first <= pieces.last));
    }
    return 30 + 8 * (abs(ends[1] - ends[0]) + ((bottom - top) >> FIXED_SHIFT));
}

const struct scan_kernels SIMD_NAME(scan_kernels) = {add_edge};
