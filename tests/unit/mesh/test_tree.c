/* The order of a mesh's triangles is that of a k-d tree's leaves, whatever order they came in. */
#include <stdlib.h>

#include "mesh/cluster.h"
#include "mesh/order.h"
#include "staging.h"

enum layout { SCATTERED, RISING, FALLING, FEW_PLACES, ONE_PLACE, LAYOUTS };

static float coordinate(enum layout layout, size_t index, size_t count, uint32_t *seed)
{
    const float choices[LAYOUTS] = {[SCATTERED] = (float)random_unit(seed),
                                    [RISING] = (float)index,
                                    [FALLING] = (float)(count - index),
                                    [FEW_PLACES] = (float)(int)(3 * random_unit(seed))};
    return choices[layout];
}

static bool plane_divides(const float *positions, const struct ordered *order, size_t front, size_t count)
{
    for (size_t axis = 0; axis < 3; axis++) {
        float before = -INFINITY, after = INFINITY;
        for (size_t i = 0; i < count; i++) {
            float value = positions[9 * (size_t)order[i].triangle + axis];
            before = i < front ? fmaxf(before, value) : before;
            after = i < front ? after : fminf(after, value);
        }
        if (before <= after)
            return true;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the range
static void assert_tree(const float *positions, const struct ordered *order, size_t count)
{
    if (count <= CLUSTER_TRIANGLES)
        return;
    size_t front = (count + CLUSTER_TRIANGLES - 1) / CLUSTER_TRIANGLES / 2 * CLUSTER_TRIANGLES;
    assert_true(plane_divides(positions, order, front, count));
    assert_tree(positions, order, front);
    assert_tree(positions, order + front, count - front);
}

struct ordering {
    struct mesh_arrays arrays;
    struct budget budget;
    struct ordered *order;
};

static int run_ordering(void *data, struct work *work)
{
    struct ordering *job = data;
    return order_triangles(&job->arrays, (float[3]){0}, &job->budget, work, &job->order);
}

/* Each triangle is a point. */
static void assert_ordered(struct pool *pool, enum layout layout, size_t count)
{
    float *positions = allocate(9 * count, sizeof *positions);
    uint32_t seed = (uint32_t)count;
    for (size_t i = 0; i < 9 * count; i++)
        positions[i] = i % 9 < 3 ? coordinate(layout, i / 9, count, &seed) : positions[i - 3];
    struct ordering job = {{.vertex_count = 3 * count, .triangle_count = count, .positions = positions}};
    budget_init(&job.budget, NULL, SIZE_MAX);
    assert_int_equal(pool_run(pool, run_ordering, &job), 0);

    bool *seen = allocate(count, sizeof *seen);
    for (size_t i = 0; i < count; i++) {
        assert_true(job.order[i].triangle < count && !seen[job.order[i].triangle]);
        seen[job.order[i].triangle] = true;
    }
    assert_tree(positions, job.order, count);
    budget_free(job.order);
    free(seen);
    free(positions);
}

static void a_plane_divides_every_range(void **state)
{
    static const size_t counts[] = {1, 128, 129, 130, 193, 256, 257, 1000, 4097, 20011};
    struct pool *pool = pool_create(NULL, 2);
    assert_non_null(pool);
    for (enum layout layout = 0; layout < LAYOUTS; layout++)
        for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
            assert_ordered(pool, layout, counts[i]);
    pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_plane_divides_every_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
