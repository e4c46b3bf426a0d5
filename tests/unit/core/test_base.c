#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/loop.h"
#include "base/ranking.h"
#include "base/table.h"
#include "testing.h"

static void budgets_refuse_past_either_limit_and_get_all_back(void **state)
{
    struct budget all, one, other;
    budget_init(&all, NULL, 10000);
    budget_init(&one, &all, 7000);
    budget_init(&other, &all, 7000);

    void *block = budget_alloc(&one, 6000);
    assert_non_null(block);
    assert_int_equal((uintptr_t)block % 64, 0);
    assert_null(budget_alloc(&one, 2000));
    assert_null(budget_alloc(&other, 6000));
    assert_null(budget_alloc(&other, SIZE_MAX - 8));
    assert_null(budget_alloc_array(&other, SIZE_MAX / 2 + 2, 2));
    assert_int_equal(other.used, 0);

    budget_free(block);
    assert_int_equal(one.used, 0);
    assert_int_equal(all.used, 0);
}

static void a_table_agrees_with_an_array(void **state)
{
    enum { KEYS = 300 };
    char keys[KEYS][8];
    bool present[KEYS] = {0};
    for (int i = 0; i < KEYS; i++)
        (void)snprintf(keys[i], sizeof keys[i], "k%d", i);
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);

    struct table table = {0};
    uint32_t seed = 1;
    size_t count = 0;
    for (int round = 0; round < 50000; round++) {
        int i = random_below(&seed, KEYS);
        assert_ptr_equal(table_get(&table, keys[i]), present[i] ? &present[i] : NULL);
        count -= present[i];
        present[i] = random_below(&seed, 2);
        count += present[i];
        if (present[i])
            assert_int_equal(table_put(&table, &budget, keys[i], &present[i]), 0);
        else
            table_remove(&table, keys[i]);
        assert_int_equal(table.count, count);
    }
    table_finish(&table);
    assert_int_equal(budget.used, 0);
}

struct rival {
    struct watch watch;
    struct timer timer;
    struct rival *other;
    int calls;
};

static void stop_both_watches(struct watch *watch, uint32_t events)
{
    struct rival *rival = container_of(watch, struct rival, watch);
    rival->calls++;
    loop_quit(watch->loop);
    watch_stop(&rival->other->watch);
    watch_stop(watch);
}

static void stop_other_timer(struct timer *timer)
{
    struct rival *rival = container_of(timer, struct rival, timer);
    rival->calls++;
    loop_quit(timer->loop);
    timer_stop(&rival->other->timer);
}

static void a_callback_can_stop_what_is_due_beside_it(void **state)
{
    struct loop *loop = loop_create();
    struct rival rivals[2] = {{.other = &rivals[1]}, {.other = &rivals[0]}};
    for (int i = 0; i < 2; i++)
        assert_int_equal(watch_start(&rivals[i].watch, loop, eventfd(1, 0), EPOLLIN, stop_both_watches), 0);
    assert_int_equal(loop_run(loop), 0);
    assert_int_equal(rivals[0].calls + rivals[1].calls, 1);

    int64_t soon = now_ns() + NS_PER_MS;
    for (int i = 0; i < 2; i++) {
        close(rivals[i].watch.fd);
        rivals[i].calls = 0;
        timer_init(&rivals[i].timer, loop, stop_other_timer);
        timer_start(&rivals[i].timer, soon - i);
    }
    assert_int_equal(loop_run(loop), 0);
    assert_int_equal(rivals[0].calls, 0);
    assert_int_equal(rivals[1].calls, 1);
    loop_destroy(loop);
}

static int depth_of(const struct rank *rank)
{
    return rank ? 1 + max_int(depth_of(rank->lower), depth_of(rank->higher)) : 0;
}

static void a_ranking_finds_the_neighbour_and_stays_shallow(void **state)
{
    enum { COUNT = 500 };
    struct rank ranks[COUNT], *root = NULL;
    bool in[COUNT] = {0};
    uint32_t seed = 3;
    for (int step = 0; step < 10 * COUNT; step++) {
        /* In rising order first, which would make a plain search tree a list. */
        int i = step < COUNT ? step : random_below(&seed, COUNT), below = i - 1;
        in[i] = !in[i];
        if (!in[i]) {
            ranking_remove(&root, &ranks[i]);
            continue;
        }
        while (below >= 0 && !in[below])
            below--;
        ranks[i] = (struct rank){i / 10 - 20, (uint64_t)(i % 10 / 2)};
        assert_ptr_equal(ranking_insert(&root, &ranks[i]), below < 0 ? NULL : &ranks[below]);
        assert_in_range(depth_of(root), 1, 60);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(budgets_refuse_past_either_limit_and_get_all_back),
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(a_ranking_finds_the_neighbour_and_stays_shallow),
        cmocka_unit_test(a_callback_can_stop_what_is_due_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
