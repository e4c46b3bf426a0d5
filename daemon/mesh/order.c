/* The order is that of the leaves of a k-d tree, split near the median of each longest side. */
#include "mesh/order.h"

#include <errno.h>
#include <string.h>

#include "mesh/cluster.h"
#include "mesh/slices.h"

/* Splitting goes on inside a cluster, so that the triangles in one vector are neighbours too. */
#define LEAF_TRIANGLES 16
/* The smallest range whose pivot is worth a sample, and the smallest sample that can aim beside a rank. */
#define LEAST_SAMPLED 100
#define LEAST_AIMED 16
#define BLOCK_ITEMS 64
#define BLOCKS_PER_YIELD 256

struct centring {
    const struct mesh_arrays *arrays;
    struct vector low;
    struct ordered *items;
};

struct range {
    struct ordered *items;
    size_t count;
};

static int find_centres(void *data, int slice, int slot, struct work *work)
{
    struct centring *job = data;
    for (size_t i = slice_start(slice); i < slice_end(slice, job->arrays->triangle_count); i++) {
        struct vector sum = {0};
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            sum = vector_add(sum, vector_sub(corner_position(job->arrays, 3 * i + k), job->low));
        float centre[3];
        vector_to_floats(vector_scale(sum, 1.0 / 8), centre); /* any scale that cannot overflow */
        memcpy(job->items[i].centre, centre, sizeof centre);
        job->items[i].triangle = (uint32_t)i;
    }
    return 0;
}

/* Judged from a sample, since a near miss costs nothing. */
static int longest_axis(struct range range)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {0};
    for (size_t i = 0, step = range.count / 64 | 1; i < range.count; i += step) {
        float centre[3];
        memcpy(centre, range.items[i].centre, sizeof centre);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            low[k] = centre[k] < low[k] ? centre[k] : low[k];
            high[k] = centre[k] > high[k] ? centre[k] : high[k];
        }
    }
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (high[k] - low[k] > high[axis] - low[axis])
            axis = k;
    return axis;
}

/* No two are equal. */
static uint64_t sort_key(const struct ordered *item, int axis)
{
    return (uint64_t)item->centre[axis] << 32 | item->triangle;
}

static void swap_items(struct ordered *a, struct ordered *b)
{
    struct ordered kept = *a;
    *a = *b;
    *b = kept;
}

/* A bit for each item that is less than the pivot, or with `less` false, for each that is not. */
static inline uint64_t mark_items(const struct ordered *items, size_t count, int axis, uint64_t pivot,
                                  bool less)
{
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;)
        marks = 2 * marks + ((sort_key(&items[i], axis) < pivot) == less);
    return marks;
}

static size_t block_length(size_t left)
{
    return left < BLOCK_ITEMS ? left : BLOCK_ITEMS;
}

/*
 * Moves the items that are less than the last one to the front, and that one after them, to `split`. A block
 * at each end is judged before any of it moves, so that neither a branch nor a store waits for a comparison.
 */
static int partition(struct range range, int axis, struct work *work, size_t *split)
{
    struct ordered *items = range.items, *front = items;
    const uint64_t pivot = sort_key(&items[range.count - 1], axis);
    size_t start = 0, end = range.count - 1; /* of what is not judged yet */
    uint64_t too_early = 0, too_late = 0;    /* in the blocks at `front` and at `end` */
    for (size_t blocks = 1; start < end; blocks++) {
        size_t length = block_length(end - start);
        if (!too_early) {
            front = &items[start];
            start += length;
            too_early = mark_items(front, length, axis, pivot, false);
        } else {
            end -= length;
            too_late = mark_items(&items[end], length, axis, pivot, true);
        }
        for (; too_early && too_late; too_early &= too_early - 1, too_late &= too_late - 1)
            swap_items(&front[__builtin_ctzll(too_early)], &items[end + __builtin_ctzll(too_late)]);
        int error = blocks % BLOCKS_PER_YIELD ? 0 : work_yield(work);
        if (error)
            return error;
    }
    for (; too_late; too_late &= too_late - 1)
        swap_items(&items[end + __builtin_ctzll(too_late)], &items[start++]);
    for (int last; too_early; too_early ^= (uint64_t)1 << last) {
        last = 63 - __builtin_clzll(too_early);
        swap_items(&front[last], &items[--start]);
    }
    swap_items(&items[start], &items[range.count - 1]);
    *split = start;
    return 0;
}

/* Moves `count` items, drawn at random, to the front. */
static void draw_sample(struct range range, size_t count)
{
    uint64_t random = range.items[0].triangle + range.count;
    for (size_t i = 0; i < count; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        swap_items(&range.items[i], &range.items[i + ((random >> 32) * (range.count - i) >> 32)]);
    }
}

/*
 * Puts the item of that rank in its place, with the lesser ones before it. As in Floyd and Rivest's method,
 * each pivot is selected from a sample, so that two passes leave next to nothing. It is aimed a little
 * towards the middle, so that the rank falls in the smaller part.
 */
// NOLINTNEXTLINE(misc-no-recursion): a sample is the square root of its range
static int select_rank(struct range range, size_t rank, int axis, struct work *work)
{
    while (range.count > 1) {
        struct range sample = {range.items,
                               range.count < LEAST_SAMPLED ? 1 : (size_t)sqrtf((float)range.count)};
        draw_sample(range, sample.count);
        size_t pivot = (uint64_t)rank * sample.count / range.count, split;
        if (sample.count >= LEAST_AIMED)
            pivot = rank < range.count / 2 ? pivot + 1 : pivot - 1;
        int error = sample.count > 1 ? select_rank(sample, pivot, axis, work) : 0;
        swap_items(&range.items[pivot], &range.items[range.count - 1]);
        if (error || (error = partition(range, axis, work, &split)) || split == rank)
            return error;
        if (split > rank) {
            range.count = split;
        } else {
            range = (struct range){range.items + split + 1, range.count - split - 1};
            rank -= split + 1;
        }
    }
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the range
static int split_range(void *data, int index, int slot, struct work *work)
{
    struct range range = ((const struct range *)data)[index];
    if (range.count <= LEAF_TRIANGLES)
        return 0;
    size_t unit = range.count > CLUSTER_TRIANGLES ? CLUSTER_TRIANGLES : LEAF_TRIANGLES;
    size_t front = (range.count + unit - 1) / unit / 2 * unit;
    int error = select_rank(range, front, longest_axis(range), work);
    if (error)
        return error;
    struct range halves[] = {{range.items, front}, {range.items + front, range.count - front}};
    if (range.count > SLICE_LENGTH)
        return work_parallel(work, 2, split_range, halves);
    error = split_range(halves, 0, slot, work);
    return error ? error : split_range(halves, 1, slot, work);
}

int order_triangles(const struct mesh_arrays *arrays, const float low[3], struct budget *budget,
                    struct work *work, struct ordered **order)
{
    struct range all = {.count = arrays->triangle_count};
    all.items = budget_alloc_array(budget, all.count, sizeof *all.items);
    if (!all.items)
        return -ENOMEM;
    struct centring job = {arrays, vector_of_floats(low), all.items};
    int error = work_parallel(work, slice_count(all.count), find_centres, &job);
    if (!error && all.count > CLUSTER_TRIANGLES)
        error = split_range(&all, 0, 0, work);
    if (error)
        budget_free(all.items);
    else
        *order = all.items;
    return error;
}
