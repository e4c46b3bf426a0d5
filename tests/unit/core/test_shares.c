/* How the pool's threads and the loop's time are shared between users, and what the loop leaves to workers.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "base/pool_order.h"
#include "base/sweeper.h"
#include "testing.h"

struct rig {
    struct loop *loop;
    struct pool *pool;
    int ended;
    atomic_int begun;
};

struct task {
    struct job job;
    struct rig *rig;
    bool endless;
    int place, result; /* among those that have ended, from 1 */
};

static int run_task(struct job *job, struct work *work)
{
    struct task *task = container_of(job, struct task, job);
    task->rig->begun++;
    int error = work_yield(work);
    while (!error && task->endless)
        error = work_yield(work);
    return error;
}

static void end_task(struct job *job, int result)
{
    struct task *task = container_of(job, struct task, job);
    task->place = ++task->rig->ended;
    task->result = result;
    loop_quit(task->rig->loop);
}

static void submit(struct rig *rig, struct task *task, struct job job, bool endless)
{
    *task = (struct task){job, rig, endless};
    task->job.run = run_task;
    task->job.done = end_task;
    pool_submit(rig->pool, &task->job);
}

static int await(struct task *task)
{
    while (!task->place)
        assert_int_equal(loop_run(task->rig->loop), 0);
    return task->result;
}

static void rig_init(struct rig *rig)
{
    *rig = (struct rig){loop_create()};
    rig->pool = pool_create(rig->loop, 1);
}

static void rig_finish(struct rig *rig)
{
    pool_destroy(rig->pool);
    loop_destroy(rig->loop);
}

static void a_full_class_holds_up_only_itself(void **state)
{
    enum { FRAMES = 3 * POOL_JOBS_PER_CLASS };
    struct rig rig;
    rig_init(&rig);
    struct account hog = {0}, other = {0};
    struct task frames[FRAMES], command, stranger;
    for (int i = 0; i < FRAMES; i++)
        submit(&rig, &frames[i], (struct job){.account = &hog, .class = JOB_FRAME}, true);
    submit(&rig, &command, (struct job){.account = &hog}, false);
    submit(&rig, &stranger, (struct job){.account = &other, .class = JOB_FRAME}, false);
    assert_int_equal(await(&command), 0);
    assert_int_equal(await(&stranger), 0);
    assert_int_equal(rig.begun, POOL_JOBS_PER_CLASS + 2);

    job_cancel(&frames[FRAMES - 1].job);
    assert_int_equal(await(&frames[FRAMES - 1]), -ECANCELED);
    for (int i = 0; i < FRAMES; i++)
        job_cancel(&frames[i].job);
    for (int i = 0; i < FRAMES; i++)
        assert_int_equal(await(&frames[i]), -ECANCELED);
    rig_finish(&rig);
}

/* If jobs and not users took turns, those with the lower limit would end first. */
static void many_jobs_buy_no_more_than_one(void **state)
{
    enum { MANY = 12 };
    struct rig rig;
    rig_init(&rig);
    struct account hog = {0}, other = {0};
    struct task many[MANY], one;
    submit(&rig, &one, (struct job){.account = &other, .cpu_limit = 40 * NS_PER_MS}, true);
    for (int i = 0; i < MANY; i++)
        submit(&rig, &many[i], (struct job){.account = &hog, .cpu_limit = 30 * NS_PER_MS}, true);
    assert_int_equal(await(&one), -ETIME);
    assert_int_equal(one.place, 1);
    for (int i = 0; i < MANY; i++)
        job_cancel(&many[i].job);
    for (int i = 0; i < MANY; i++)
        await(&many[i]);
    rig_finish(&rig);
}

static void await_begun(struct rig *rig, int count)
{
    while (rig->begun < count)
        sched_yield();
}

/* The idle job would need far less time to reach its limit. */
static void idle_work_waits_for_all_other_and_is_not_held_against_it(void **state)
{
    struct rig rig;
    rig_init(&rig);
    struct account dreamer = {0}, other = {0};
    struct task idle, busy;
    submit(&rig, &busy, (struct job){.account = &other, .cpu_limit = 40 * NS_PER_MS}, true);
    submit(&rig, &idle, (struct job){.account = &dreamer, .cpu_limit = 1, .class = JOB_IDLE}, true);
    assert_int_equal(await(&idle), -ETIME);
    assert_int_equal(idle.place, 2);

    int64_t before = dreamer.spent;
    submit(&rig, &idle, (struct job){.account = &dreamer, .cpu_limit = 30 * NS_PER_MS, .class = JOB_IDLE},
           true);
    assert_int_equal(await(&idle), -ETIME);
    assert_true(dreamer.spent <= (before > other.spent ? before : other.spent));
    rig_finish(&rig);
}

static void idle_work_that_is_awaited_or_cancelled_ends_on_a_busy_machine(void **state)
{
    struct rig rig;
    rig_init(&rig);
    struct account dreamer = {0}, hog = {0};
    struct task parked, awaited, busy;
    submit(&rig, &parked, (struct job){.account = &dreamer, .class = JOB_IDLE}, true);
    await_begun(&rig, 1);
    submit(&rig, &busy, (struct job){.account = &hog}, true);
    await_begun(&rig, 2);
    submit(&rig, &awaited, (struct job){.account = &dreamer, .cpu_limit = 3 * NS_PER_MS, .class = JOB_IDLE},
           true);
    awaited.job.awaited = true;
    assert_int_equal(await(&awaited), -ETIME);
    job_cancel(&parked.job);
    assert_int_equal(await(&parked), -ECANCELED);
    job_cancel(&busy.job);
    await(&busy);
    rig_finish(&rig);
}

/* The hog has had more of the other time, and less of this. */
static void users_share_idle_time_by_itself(void **state)
{
    struct rig rig;
    rig_init(&rig);
    struct account hog = {.spent = 100 * NS_PER_S}, other = {0};
    struct task endless, brief;
    submit(&rig, &endless, (struct job){.account = &other, .class = JOB_IDLE}, true);
    await_begun(&rig, 1);
    submit(&rig, &brief, (struct job){.account = &hog, .cpu_limit = 10 * NS_PER_MS, .class = JOB_IDLE}, true);
    assert_int_equal(await(&brief), -ETIME);
    job_cancel(&endless.job);
    await(&endless);
    rig_finish(&rig);
}

struct errand {
    struct chore chore;
    struct loop *loop;
    char name, *diary;
    uint64_t round;
};

/* Each uses up a round. */
static void run_errand(struct chore *chore)
{
    struct errand *errand = container_of(chore, struct errand, chore);
    errand->diary[strlen(errand->diary)] = errand->name;
    errand->round = loop_round(errand->loop);
    for (int64_t end = now_ns() + NS_PER_MS; now_ns() <= end;)
        continue;
    loop_quit(errand->loop);
}

static void chores_take_turns_by_user_with_a_round_between(void **state)
{
    struct loop *loop = loop_create();
    struct share hog = {0}, other = {0};
    char diary[8] = "";
    struct errand errands[6];
    for (int i = 0; i < 6; i++) {
        errands[i] = (struct errand){{run_errand, i < 5 ? &hog : &other}, loop, "abcdeX"[i], diary};
        chore_offer(&errands[i].chore, loop);
    }
    assert_string_equal(diary, "a");
    chore_cancel(&errands[2].chore);
    chore_queue(&errands[1].chore, loop);
    while (strlen(diary) < 5)
        assert_int_equal(loop_run(loop), 0);
    assert_string_equal(diary, "aXbde");
    assert_true(errands[1].round < errands[3].round && errands[3].round < errands[4].round);
    loop_destroy(loop);
}

struct thing {
    pthread_t freer;
    bool freed;
};

static void free_thing(void *thing, const void *context)
{
    *(struct thing *)thing = (struct thing){pthread_self(), true};
}

static void on_swept(struct sweeper *sweeper)
{
    loop_quit(sweeper->loop);
}

static void the_loop_frees_a_little_and_a_worker_the_rest(void **state)
{
    enum { THINGS = 100 };
    struct rig rig;
    rig_init(&rig);
    struct account account = {0}, other = {0};
    struct budget root, own;
    budget_init(&root, NULL, SIZE_MAX);
    budget_init(&own, &root, SIZE_MAX);
    own.account = &account;
    struct sweeper sweeper;
    sweeper_start(&sweeper, &root, rig.loop, rig.pool, on_swept);

    struct thing things[THINGS] = {0};
    int kept = 0;
    for (int i = 0; i < THINGS; i++)
        kept += !sweeper_takes(&own, 500, free_thing, &things[i], NULL);
    assert_in_range(kept, 1, THINGS / 4);
    assert_false(sweeper_has_freed(&sweeper, &account, sweeper.taken));
    assert_true(sweeper_has_freed(&sweeper, &other, sweeper.taken));
    assert_true(sweeper_has_freed(&sweeper, &account, 0));
    while (!sweeper_has_freed(&sweeper, &account, sweeper.taken))
        assert_int_equal(loop_run(rig.loop), 0);
    for (int i = 0; i < THINGS; i++)
        assert_int_equal(things[i].freed && !pthread_equal(things[i].freer, pthread_self()), i >= kept);

    assert_false(sweeper_takes(&own, 500, free_thing, things, NULL));
    assert_true(sweeper_stop(&sweeper));
    assert_false(sweeper_takes(&own, SIZE_MAX, free_thing, things, NULL));
    rig_finish(&rig);
}

/* Stands aside until an urgent job, for which there is no thread, is overdue. */
static int stand_aside(struct job *job, struct work *work)
{
    struct rig *rig = container_of(job, struct task, job)->rig;
    work_stand_aside(work);
    rig->begun++;
    while (rig->begun == 1)
        sched_yield();
    nanosleep(&(struct timespec){0, 3 * NS_PER_MS}, NULL);
    work_rejoin(work);
    return 0;
}

static void a_frame_is_painted_when_no_more_threads_can_be_had(void **state)
{
    struct rig rig;
    rig_init(&rig);
    rig.pool->most_threads = 1;
    struct account account = {0};
    struct task aside = {{stand_aside, end_task, &account}, &rig}, frame;
    pool_submit(rig.pool, &aside.job);
    while (!rig.begun)
        sched_yield();
    submit(&rig, &frame, (struct job){0}, false);
    rig.begun++;
    assert_int_equal(await(&frame), 0);
    assert_int_equal(await(&aside), 0);
    rig_finish(&rig);
}

struct nest {
    struct loop *loop;
    struct chore outer, inner;
};

static void offer_inner(struct chore *chore)
{
    struct nest *nest = container_of(chore, struct nest, outer);
    chore_offer(&nest->inner, nest->loop);
}

static void doze(struct chore *chore)
{
    nanosleep(&(struct timespec){0, 2 * NS_PER_MS}, NULL);
}

static void a_chore_within_another_is_paid_for_once(void **state)
{
    struct share first = {0}, second = {0};
    struct nest nest = {loop_create(), {offer_inner, &first}, {doze, &second}};
    int64_t start = now_ns();
    chore_offer(&nest.outer, nest.loop);
    assert_true(second.spent > 0 && first.spent + second.spent <= now_ns() - start);
    loop_destroy(nest.loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_class_holds_up_only_itself),
        cmocka_unit_test(many_jobs_buy_no_more_than_one),
        cmocka_unit_test(idle_work_waits_for_all_other_and_is_not_held_against_it),
        cmocka_unit_test(idle_work_that_is_awaited_or_cancelled_ends_on_a_busy_machine),
        cmocka_unit_test(users_share_idle_time_by_itself),
        cmocka_unit_test(chores_take_turns_by_user_with_a_round_between),
        cmocka_unit_test(a_chore_within_another_is_paid_for_once),
        cmocka_unit_test(a_frame_is_painted_when_no_more_threads_can_be_had),
        cmocka_unit_test(the_loop_frees_a_little_and_a_worker_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
