/*
 * Most walls are long and thin, so they are counted in a span for each row, and not in squares. A span has
 * exactly the samples that the top-left rule gives it, so walls meet triangles of triangles.c without a gap.
 */
#include "mesh/kernels/scan.h"
#include "mesh/kernels/stencil.h"

/* The rows of a bin, and room to write a whole vector from the last. */
#define ROW_ROOM (2 * TILE_SIZE + SIMD_LANES)

/* Half as many lanes as a vi32. */
typedef double doubles __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t integers __attribute__((vector_size(SIMD_BYTES / 2)));

/* In pixels from the first corner. */
struct slope {
    double x, y, depth, per_x, per_y;
};

static struct slope slope_of(const struct peg p[3], int32_t x, int32_t y)
{
    const double x1 = p[1].x - p[0].x, y1 = p[1].y - p[0].y, x2 = p[2].x - p[0].x, y2 = p[2].y - p[0].y;
    const double to1 = (double)p[1].depth - p[0].depth, to2 = (double)p[2].depth - p[0].depth;
    const double scale = SUBPIXELS / (x1 * y2 - x2 * y1);
    return (struct slope){(double)(p[0].x + x) / SUBPIXELS, (double)(p[0].y + y) / SUBPIXELS, p[0].depth,
                          (to1 * y2 - to2 * y1) * scale, (to2 * x1 - to1 * x2) * scale};
}

/*
 * For each of the rows, finds the first pixel of the box that is not left of an edge. The crossing is a
 * multiple of `part`, which is above 2^-31, so once it is moved by half of that, doubles round it exactly.
 */
SIMD_INLINE void trace_edge(int32_t *ends, struct peg from, struct peg to, int32_t x, int32_t y, int top,
                            int bottom, struct box box)
{
    if (top == bottom)
        return;
    const double across = to.x - from.x, down = to.y - from.y, part = 1 / (down * SUBPIXELS);
    const double first = ((from.x + x) * down + (top * SUBPIXELS - from.y - y) * across - 0.5) * part + 1;
    /* An edge of one row may be so flat that later lanes would overflow. */
    const double step = bottom - top > 1 ? across * SUBPIXELS * part : 0;
    doubles at;
    for (int lane = 0; lane < SIMD_LANES / 2; lane++)
        at[lane] = first + lane * step;
    for (int row = top; row < bottom; row += SIMD_LANES) {
        const int done = row - top, later = done + SIMD_LANES / 2;
        const integers low = __builtin_convertvector(at + done * step, integers);
        const integers high = __builtin_convertvector(at + later * step, integers);
#if SIMD_LANES == 8
        const vi32 both = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
#else
        const vi32 both = __builtin_shufflevector(low, high, 0, 1, 2, 3);
#endif
        vu32_store(&ends[row], (vu32)vi32_min(vi32_max(both, vi32_splat(box.x0)), vi32_splat(box.x1)));
    }
}

/* Each lane's row's end. */
SIMD_INLINE vi32 spread_ends(const int32_t *ends)
{
#if SIMD_LANES == 8
    return __builtin_shufflevector(vi32_splat(ends[0]), vi32_splat(ends[1]), 0, 1, 2, 3, 12, 13, 14, 15);
#else
    return vi32_splat(ends[0]);
#endif
}

/* Returns about how many blocks and rows there were. */
SIMD_INLINE int count_spans(struct block *blocks, ptrdiff_t row_blocks, const int32_t *lefts,
                            const int32_t *rights, int top, int bottom, struct slope slope, int weight)
{
    const vf32 per_x = vf32_splat((float)slope.per_x);
    const vf32 lanes =
        per_x * vf32_from_int(block_lane_x()) + (float)slope.per_y * vf32_from_int(block_lane_y());
    const vu32 weights = (vu32)vi32_splat(weight);
    const double origin = slope.depth - slope.per_x * slope.x - slope.per_y * slope.y;
    int total = 0;
    blocks += top / BLOCK_HEIGHT * row_blocks;
    for (int y = top; y < bottom; y += BLOCK_HEIGHT, blocks += row_blocks) {
        const int first = min_int(lefts[y], lefts[y + BLOCK_HEIGHT - 1]) & -BLOCK_WIDTH;
        const int end = max_int(rights[y], rights[y + BLOCK_HEIGHT - 1]);
        const vi32 left = spread_ends(&lefts[y]), right = spread_ends(&rights[y]);
        const vf32 start = (float)(origin + slope.per_x * first + slope.per_y * y) + lanes;
        struct block *block = &blocks[first >> 2];
        vi32 xs = block_lane_x() + first;
        vf32 moved = {0};
        for (int x = first; x < end; x += BLOCK_WIDTH, xs += BLOCK_WIDTH, moved += BLOCK_WIDTH, block++) {
            const vi32 behind = vf32_madd(per_x, moved, start) < block->depth;
            block->word =
                (vi32)((vu32)block->word + (weights & (vu32)(behind & ~(xs < left) & (xs < right))));
        }
        total += end - first;
    }
    return total / BLOCK_WIDTH + bottom - top;
}

/* The first row of the box that is not above a height. */
static int row_from(int32_t y, struct box box)
{
    return min_int(max_int((y + SUBPIXELS - 1) >> SUBPIXEL_BITS, box.y0), box.y1);
}

void stencil_wall(struct canvas *canvas, const struct wall *wall, int32_t x, int32_t y)
{
    const struct box box = canvas->stencil->box;
    const struct peg *p = wall->pegs;
    int32_t lefts[ROW_ROOM], rights[ROW_ROOM];
    int32_t *straight = wall->bends_right ? lefts : rights, *bent = wall->bends_right ? rights : lefts;
    int blocks = 0;
    for (int sample = 0; sample < canvas->samples; sample++) {
        const int32_t dx = x - sample_x(canvas->samples, sample), dy = y - sample_y(canvas->samples, sample);
        int top = row_from(p[0].y + dy, box);
        const int middle = row_from(p[1].y + dy, box), bottom = row_from(p[2].y + dy, box);
        if (top == bottom)
            continue;
        trace_edge(straight, p[0], p[2], dx, dy, top, bottom, box);
        trace_edge(bent, p[0], p[1], dx, dy, top, middle, box);
        trace_edge(bent, p[1], p[2], dx, dy, middle, bottom, box);
        /* Empty spans fill up the first and last blocks. */
        lefts[bottom] = rights[bottom] = lefts[bottom - 1];
        if (top % BLOCK_HEIGHT) {
            top--;
            lefts[top] = rights[top] = lefts[top + 1];
        }
        blocks +=
            count_spans(&canvas->stencil->blocks[(ptrdiff_t)sample * canvas->plane_blocks],
                        canvas->row_blocks, lefts, rights, top, bottom, slope_of(p, dx, dy), wall->weight);
    }
    canvas_spend(canvas, 2 + blocks / 8);
}
