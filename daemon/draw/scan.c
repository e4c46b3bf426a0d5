#include "draw/scan.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#define SLOPE_SHIFT 32
#define RISE_SHIFT 16

/* An edge on its way down the rows of a band. */
struct walk {
    uint32_t *deltas;
    uint8_t *marks;
    int stride;
    int sign;
    int y, end;       /* fixed point */
    int64_t x, slope; /* fixed point, and SLOPE_SHIFT more bits; x includes the half that rounds it */
    int64_t rise;     /* the size of dy / dx, with RISE_SHIFT bits of fraction */
};

/* The extra run keeps the rows of a wide path from falling into the same cache sets. */
static int stride_for(int width)
{
    return (width + SCAN_REACH + TILE_SIZE) / TILE_SIZE * TILE_SIZE + RUN_LENGTH;
}

int scan_init(struct scanner *scan, struct budget *budget, int width)
{
    size_t pixels = (size_t)stride_for(width + TILE_SIZE - 1) * TILE_SIZE;
    *scan = (struct scanner){budget_zalloc(budget, 1, pixels * sizeof *scan->deltas + pixels / RUN_LENGTH)};
    if (!scan->deltas)
        return -ENOMEM;
    scan->marks = (uint8_t *)(scan->deltas + pixels);
    return 0;
}

void scan_finish(struct scanner *scan)
{
    budget_free(scan->deltas);
}

/* A piece of edge within one pixel. `middle` is twice its mean distance from the pixel's left side. */
static inline void add_piece(const struct walk *walk, size_t pixel, int height, int middle)
{
    walk->deltas[pixel] += (uint32_t)(height * (2 * FIXED_ONE - middle));
    walk->deltas[pixel + 1] += (uint32_t)(height * middle);
}

/* The edge crosses at most two pixels of the row. Treating it as always two avoids a wayward branch. */
static inline void add_steep_row(const struct walk *walk, size_t row, int left, int right, int height)
{
    size_t pixel = row + (size_t)(left >> FIXED_SHIFT);
    int start = left & (FIXED_ONE - 1), end = start + right - left;
    int beyond = max_int(end - FIXED_ONE, 0);
    int second = min_int((int)(beyond * walk->rise >> RISE_SHIFT), height) * walk->sign;
    int first = height * walk->sign - second;
    int first_area = first * (start + end - beyond), second_area = second * beyond;

    walk->deltas[pixel] += (uint32_t)(first * 2 * FIXED_ONE - first_area);
    walk->deltas[pixel + 1] += (uint32_t)(first_area + second * 2 * FIXED_ONE - second_area);
    walk->deltas[pixel + 2] += (uint32_t)second_area;
    walk->marks[pixel / RUN_LENGTH] = walk->marks[(pixel + 2) / RUN_LENGTH] = 1;
}

static inline void add_shallow_row(const struct walk *walk, size_t row, int left, int right, int height)
{
    size_t pixel = row + (size_t)(left >> FIXED_SHIFT), last = row + (size_t)(right >> FIXED_SHIFT);
    int start = left & (FIXED_ONE - 1), done = 0;
    int64_t reached = (FIXED_ONE - start) * walk->rise + (1 << (RISE_SHIFT - 1));

    for (; pixel < last; pixel++) {
        int next = min_int((int)(reached >> RISE_SHIFT), height);
        add_piece(walk, pixel, (next - done) * walk->sign, start + FIXED_ONE);
        walk->marks[pixel / RUN_LENGTH] = 1;
        reached += FIXED_ONE * walk->rise;
        done = next;
        start = 0;
    }
    add_piece(walk, last, (height - done) * walk->sign, start + (right & (FIXED_ONE - 1)));
    walk->marks[last / RUN_LENGTH] = walk->marks[(last + 1) / RUN_LENGTH] = 1;
}

static inline __attribute__((always_inline)) void walk_rows(struct walk walk, bool steep)
{
    size_t row = (size_t)(walk.y >> FIXED_SHIFT) * (size_t)walk.stride;
    int x = (int)(walk.x >> SLOPE_SHIFT);
    for (; walk.y < walk.end; row += (size_t)walk.stride) {
        int height = min_int((walk.y | (FIXED_ONE - 1)) + 1, walk.end) - walk.y;
        walk.y += height;
        walk.x += walk.slope * height;
        int next = (int)(walk.x >> SLOPE_SHIFT);
        if (steep)
            add_steep_row(&walk, row, min_int(x, next), max_int(x, next), height);
        else
            add_shallow_row(&walk, row, min_int(x, next), max_int(x, next), height);
        x = next;
    }
}

/* The edge is relative to the scan and reaches into its rows. Returns the effort. */
static int add_edge(struct scanner *scan, struct edge edge)
{
    struct walk walk = {scan->deltas, scan->marks, scan->stride, edge.y0 < edge.y1 ? 1 : -1};
    int dx = (edge.x1 - edge.x0) * walk.sign, dy = abs(edge.y1 - edge.y0);
    int top = min_int(edge.y0, edge.y1), top_x = walk.sign > 0 ? edge.x0 : edge.x1;

    walk.y = max_int(top, scan->y0 * FIXED_ONE);
    walk.end = min_int(top + dy, scan->y1 * FIXED_ONE);
    walk.slope = (int64_t)((double)dx / dy * (double)(INT64_C(1) << SLOPE_SHIFT));
    walk.rise = (int64_t)((double)dy / max_int(abs(dx), 1) * (1 << RISE_SHIFT));
    walk.x = (2 * (int64_t)top_x + 1) * (INT64_C(1) << (SLOPE_SHIFT - 1)) + walk.slope * (walk.y - top);

    int first = (int)(walk.x >> (SLOPE_SHIFT + FIXED_SHIFT));
    int last = (int)((walk.x + walk.slope * (walk.end - walk.y)) >> (SLOPE_SHIFT + FIXED_SHIFT));
    scan->x0 = min_int(scan->x0, min_int(first, last));
    scan->x1 = max_int(scan->x1, max_int(first, last) + SCAN_REACH + 1);

    if (abs(dx) <= dy)
        walk_rows(walk, true);
    else
        walk_rows(walk, false);
    return 30 + 8 * (abs(last - first) + ((walk.end - walk.y) >> FIXED_SHIFT));
}

/*
 * The same for an aliased edge, which may reach beyond the columns from `left` to `right`. In each row it
 * winds the pixels whose centres lie on it or to its right, whichever way it runs.
 */
static int add_aliased_edge(struct scanner *scan, struct edge edge, int left, int right)
{
    const int half = FIXED_ONE / 2;
    int sign = edge.y0 < edge.y1 ? 1 : -1;
    if (sign < 0)
        edge = (struct edge){edge.x1, edge.y1, edge.x0, edge.y0};
    int64_t dx = edge.x1 - edge.x0, dy = edge.y1 - edge.y0;
    int first = max_int((edge.y0 + half - 1) >> FIXED_SHIFT, scan->y0);
    int end = min_int((edge.y1 + half - 1) >> FIXED_SHIFT, scan->y1);

    for (int y = first; y < end; y++) {
        int64_t crossing = (edge.x0 - half) * dy + dx * (y * FIXED_ONE + half - edge.y0);
        int x = crossing > 0 ? (int)((crossing - 1) / (dy * FIXED_ONE)) + 1 : 0;
        x = min_int(max_int(x, left), right);
        size_t pixel = (size_t)y * (size_t)scan->stride + (size_t)x;
        scan->deltas[pixel] += (uint32_t)(sign * (1 << AREA_SHIFT));
        scan->marks[pixel / RUN_LENGTH] = 1;
        scan->x0 = min_int(scan->x0, x);
        scan->x1 = max_int(scan->x1, x + 1);
    }
    return 30 + 15 * max_int(end - first, 0);
}

int scan_edges(struct scanner *scan, const struct edge *edges, size_t count, struct box area,
               struct meter *meter)
{
    struct box origin = tile_box(area.x0 >> TILE_SHIFT, area.y0 >> TILE_SHIFT);
    scan->stride = stride_for(area.x1 - origin.x0);
    scan->y0 = area.y0 - origin.y0;
    scan->y1 = area.y1 - origin.y0;
    scan->x0 = INT_MAX;
    scan->x1 = 0;

    int dx = origin.x0 * FIXED_ONE, dy = origin.y0 * FIXED_ONE;
    int top = area.y0 * FIXED_ONE, bottom = area.y1 * FIXED_ONE;
    for (size_t i = 0; i < count; i++) {
        struct edge edge = edges[i];
        int effort = 2;
        if (max_int(edge.y0, edge.y1) > top && min_int(edge.y0, edge.y1) < bottom) {
            edge = (struct edge){edge.x0 - dx, edge.y0 - dy, edge.x1 - dx, edge.y1 - dy};
            effort = scan->aliased ? add_aliased_edge(scan, edge, area.x0 - origin.x0, area.x1 - origin.x0)
                                   : add_edge(scan, edge);
        }
        int error = meter_add(meter, effort);
        if (error)
            return error;
    }
    return 0;
}
