/* The order is that of the leaves of a k-d tree, split near the median of each longest side. */
#include "mesh/order.h"

#include <errno.h>
#include <string.h>

#include "mesh/cluster.h"
#include "mesh/slices.h"

/* Splitting goes on inside a cluster, so that the triangles in one vector are neighbours too. */
#define LEAF_TRIANGLES 16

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

/* Quickselect: moves the `wanted` least items to the front. */
static int select_least(struct range range, size_t wanted, int axis, struct work *work)
{
    struct ordered *items = range.items;
    uint64_t random = items[0].triangle;
    for (size_t start = 0, end = range.count; start < wanted && wanted < end;) {
        random = random * 6364136223846793005 + 1442695040888963407;
        swap_items(&items[start + ((random >> 32) * (end - start) >> 32)], &items[end - 1]);
        uint64_t pivot = sort_key(&items[end - 1], axis);
        size_t split = start;
        for (size_t i = start; i < end - 1; i++) {
            bool less = sort_key(&items[i], axis) < pivot;
            swap_items(&items[i], &items[split]);
            split += less;
            int error = slice_yield(work, i);
            if (error)
                return error;
        }
        swap_items(&items[split], &items[end - 1]);
        if (split < wanted)
            start = split + 1;
        else
            end = split;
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
    int error = select_least(range, front, longest_axis(range), work);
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
