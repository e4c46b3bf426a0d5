#include <errno.h>
#include <sched.h>

#include "base/budget.h"
#include "base/pool.h"
#include "base/regions.h"
#include "base/spares.h"
#include "testing.h"

enum { WIDTH = 3, OUTER = 20, INNER = 50 };

struct grid {
    int visits[OUTER][INNER];
    atomic_int slot_users[WIDTH], clashes;
};

static int visit_cell(void *data, int index, int slot, struct work *work)
{
    ((int *)data)[index]++;
    return 0;
}

static int visit_row(void *data, int index, int slot, struct work *work)
{
    struct grid *grid = data;
    grid->clashes += slot >= work_width(work) || grid->slot_users[slot]++ != 0;
    int error = work_parallel(work, INNER, visit_cell, grid->visits[index]);
    grid->slot_users[slot]--;
    return error;
}

static int visit_grid(void *data, struct work *work)
{
    return work_parallel(work, OUTER, visit_row, data);
}

static void nested_steps_each_run_once_in_a_slot_of_their_own(void **state)
{
    struct pool *pool = pool_create(NULL, WIDTH);
    struct grid grid = {0};
    for (int round = 0; round < 200; round++)
        assert_int_equal(pool_run(pool, visit_grid, &grid), 0);
    for (int i = 0; i < OUTER * INNER; i++)
        assert_int_equal(grid.visits[i / INNER][i % INNER], 200);
    assert_int_equal(grid.clashes, 0);
    pool_destroy(pool);
}

static int visit_in_regions(void *data, struct work *work)
{
    int *visits = data, error = 0;
    for (int count = 0; count <= INNER && !error; count++)
        error = work_in_regions(work, count, visit_cell, visits);
    return error;
}

static void regions_leave_out_no_step_and_repeat_none(void **state)
{
    for (int width = 1; width <= 5; width++) {
        struct pool *pool = pool_create(NULL, width);
        int visits[INNER + 1] = {0};
        assert_int_equal(pool_run(pool, visit_in_regions, visits), 0);
        for (int i = 0; i <= INNER; i++)
            assert_int_equal(visits[i], INNER - i);
        pool_destroy(pool);
    }
}

struct meeting {
    cpu_set_t cores;
    atomic_int arrived;
};

/* Ends only when every thread has a step. */
static int compare_cores(void *data, int index, int slot, struct work *work)
{
    struct meeting *meeting = data;
    for (meeting->arrived++; meeting->arrived < WIDTH;)
        sched_yield();
    cpu_set_t own;
    return sched_getaffinity(0, sizeof own, &own) == 0 && CPU_EQUAL(&own, &meeting->cores) ? 0 : -EINVAL;
}

static int meet(void *data, struct work *work)
{
    return work_parallel(work, WIDTH, compare_cores, data);
}

static void woken_threads_get_all_their_cores_back(void **state)
{
    struct meeting meeting = {0};
    assert_int_equal(sched_getaffinity(0, sizeof meeting.cores, &meeting.cores), 0);
    struct pool *pool = pool_create(NULL, WIDTH);
    for (int round = 0; round < 20; round++) {
        meeting.arrived = 0;
        assert_int_equal(pool_run(pool, meet, &meeting), 0);
    }
    pool_destroy(pool);
}

/* A job that ends only when it is stopped, unless it is `brief`. */
struct runner {
    struct job job;
    struct loop *loop;
    bool brief;
    int result;
    atomic_int *running, *overlaps;
};

static int spin(void *data, int index, int slot, struct work *work)
{
    struct runner *runner = data;
    for (;;) {
        *runner->overlaps += ++*runner->running > work_width(work);
        for (int64_t end = now_ns() + 20000; now_ns() < end;)
            continue;
        --*runner->running;
        int error = work_yield(work);
        if (error || runner->brief)
            return error;
    }
}

static int run_runner(struct job *job, struct work *work)
{
    return work_parallel(work, 8, spin, container_of(job, struct runner, job));
}

static void runner_done(struct job *job, int result)
{
    struct runner *runner = container_of(job, struct runner, job);
    runner->result = result;
    loop_quit(runner->loop);
}

static void await(struct runner *runner, int result)
{
    while (runner->result == 1)
        assert_int_equal(loop_run(runner->loop), 0);
    assert_int_equal(runner->result, result);
}

static void endless_jobs_let_others_finish_and_can_be_stopped(void **state)
{
    for (int width = 1; width <= 2; width++) {
        struct loop *loop = loop_create();
        struct pool *pool = pool_create(loop, width);
        struct account hog = {0}, other = {0};
        atomic_int running = 0, overlaps = 0;
        struct runner runners[] = {
            {{.account = &hog}},
            {{.account = &hog, .cpu_limit = 20 * NS_PER_MS}},
            {{.account = &hog}, .brief = true},
            {{.account = &other}, .brief = true},
            {{.account = NULL}, .brief = true},
        };
        for (size_t i = 0; i < ARRAY_LENGTH(runners); i++) {
            struct runner *runner = &runners[i];
            *runner = (struct runner){runner->job, loop, runner->brief, 1, &running, &overlaps};
            runner->job.run = run_runner;
            runner->job.done = runner_done;
            pool_submit(pool, &runner->job);
        }
        await(&runners[4], 0);
        await(&runners[3], 0);
        await(&runners[2], 0);
        await(&runners[1], -ETIME);
        /* Now every token is held by the endless job. */
        for (int round = 0; round < 20; round++) {
            runners[4].result = 1;
            pool_submit(pool, &runners[4].job);
            await(&runners[4], 0);
        }
        assert_int_equal(runners[0].result, 1);
        job_cancel(&runners[0].job);
        await(&runners[0], -ECANCELED);
        assert_int_equal(overlaps, 0);
        pool_destroy(pool);
        loop_destroy(loop);
    }
}

enum { SPARE_SIZE = 2000, HELD = 700 };

/* Fails if one block is handed out twice. */
static int churn(void *budget, int index, int slot, struct work *work)
{
    int *blocks[HELD], error = 0;
    for (int i = 0; i < HELD; i++) {
        blocks[i] = budget_alloc(budget, SPARE_SIZE);
        *blocks[i] = index * HELD + i;
    }
    for (int i = 0; i < HELD; i++) {
        error |= *blocks[i] != index * HELD + i;
        budget_free(blocks[i]);
    }
    return -error;
}

static int churn_on_all(void *budget, struct work *work)
{
    return work_parallel(work, 50, churn, budget);
}

static void threads_share_spare_blocks_until_the_budget_empties(void **state)
{
    struct budget all, own;
    struct spares spares;
    budget_init(&all, NULL, SIZE_MAX);
    budget_keep_spares(&all, &spares, SPARE_SIZE);
    budget_init(&own, &all, SIZE_MAX);
    void *ballast = budget_alloc(&all, (size_t)SPARES_MOST * SPARE_SIZE);

    struct pool *pool = pool_create(NULL, WIDTH);
    assert_int_equal(pool_run(pool, churn_on_all, &own), 0);
    pool_destroy(pool);
    assert_int_equal(own.used, 0);
    assert_in_range(spares.count, 1, SPARES_MOST);
    budget_free(ballast);
    assert_int_equal(spares.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_steps_each_run_once_in_a_slot_of_their_own),
        cmocka_unit_test(regions_leave_out_no_step_and_repeat_none),
        cmocka_unit_test(woken_threads_get_all_their_cores_back),
        cmocka_unit_test(threads_share_spare_blocks_until_the_budget_empties),
        cmocka_unit_test(endless_jobs_let_others_finish_and_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
