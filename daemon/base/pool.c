/*
 * There are `width` tokens or one for each core, and a thread runs only while it has one. Three things wait
 * for a token: a job that has not begun, a work_parallel that could use another thread, and a parked thread.
 * The first two also need an idle thread, which chooses its work only once it is awake, so that nobody waits
 * for a thread to wake.
 *
 * Urgent work needs no thread of its own: a user's job does it inside work_yield. Handing the token over
 * instead would wake a thread while every core is busy, and the kernel then often queues two on one core.
 */
#include "base/pool_order.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "base/ram.h"

/* Between the stages of one job a thread spins this long, which is about what sleeping and waking cost. */
#define SPIN_NS 80000
#define RECOUNT_NS (100 * NS_PER_MS)
#define NO_CORE (-1)
#define MAX_THREADS 512
#define STACK_SIZE (4 << 20) /* for a job and an urgent one within it */

static void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void *thread_main(void *data);
static void take_up(struct work *work, struct choice choice);

static bool add_thread(struct pool *pool)
{
    struct work *work = pool->thread_count < pool->most_threads ? calloc(1, sizeof *work) : NULL;
    if (!work)
        return false;
    work->pool = pool;
    atomic_init(&work->spinning_on, NO_CORE);
    sem_init(&work->wake, 0, 0);

    pthread_attr_t attributes;
    sigset_t all, before;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&work->thread, &attributes, thread_main, work);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error) {
        free(work);
        return false;
    }
    list_insert_before(&pool->threads, &work->member);
    list_insert_before(&pool->idle, &work->link);
    pool->thread_count++;
    return true;
}

static void give_token(struct pool *pool, struct work *work, int busy_core)
{
    int core = atomic_load_explicit(&work->spinning_on, memory_order_relaxed);
    if (busy_core != NO_CORE && (core == NO_CORE || core == busy_core))
        steering_begin(&work->steering, work->thread, busy_core);
    pool->tokens_out++;
    list_remove(&work->link);
    sem_post(&work->wake);
}

/* Hands out the free tokens. A caller that goes on working names its core. */
static void dispatch(struct pool *pool, int busy_core)
{
    struct work *work;
    list_each_safe (work, &pool->parked, link)
        if (order_is_leaving(work->job))
            give_token(pool, work, NO_CORE);
    int openings;
    struct choice next = order_choose(pool, &openings);
    while (next.job && pool->tokens_out < pool->tokens) {
        if (!next.parked && pool->waking < openings && (!list_empty(&pool->idle) || add_thread(pool))) {
            /* The thread that went idle last has warm caches, and may still be spinning. */
            pool->waking++;
            give_token(pool, container_of(pool->idle.prev, struct work, link), busy_core);
            continue;
        }
        struct work *parked = order_choose_parked(pool).parked;
        if (!parked)
            break;
        give_token(pool, parked, busy_core);
        next = order_choose(pool, &openings);
    }
    bool waiting = next.job && pool->tokens_out >= pool->tokens && (next.parked || pool->waking < openings);
    atomic_store(&pool->urgent_waiting, waiting && !next.job->account);
    atomic_store_explicit(&pool->busy_waiting, waiting && !order_is_meek(next.job), memory_order_relaxed);
}

static void begin_slice(struct work *work)
{
    work->meek = order_is_meek(work->job);
    work->slice_start = now_ns();
    work->cpu_mark = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Takes the lock and leaves it held. */
static void end_slice(struct work *work)
{
    struct pool *pool = work->pool;
    struct job *job = work->job;
    int64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - work->cpu_mark;
    pthread_mutex_lock(&pool->lock);
    job->spent += spent;
    job->turn = ++pool->turns;
    if (job->cpu_limit && job->spent > job->cpu_limit)
        atomic_compare_exchange_strong(&job->stopped, &(int){0}, -ETIME);
    order_charge(pool, job, spent);
}

/* Once the last job has ended no stage can follow, and the loop's thread needs a core. */
static bool spin_for_token(struct work *work)
{
    const atomic_int *jobs = &work->pool->jobs_begun;
    bool given = false;
    atomic_store_explicit(&work->spinning_on, sched_getcpu(), memory_order_relaxed);
    for (int64_t end = now_ns() + SPIN_NS; !given && atomic_load(jobs) && now_ns() < end; cpu_relax())
        given = sem_trywait(&work->wake) == 0;
    atomic_store_explicit(&work->spinning_on, NO_CORE, memory_order_relaxed);
    return given;
}

static void await_token(struct work *work, bool spin)
{
    if (!spin || !spin_for_token(work))
        while (sem_wait(&work->wake) < 0)
            continue;
    steering_end(&work->steering);
}

/* Gives up the token and the lock, and returns with a new token. */
static void sleep_for_token(struct work *work, bool spin)
{
    struct pool *pool = work->pool;
    pool->tokens_out--;
    dispatch(pool, NO_CORE);
    pthread_mutex_unlock(&pool->lock);
    await_token(work, spin);
}

int work_yield(struct work *work)
{
    struct pool *pool = work->pool;
    struct job *job = work->job;
    if (order_is_leaving(job))
        return atomic_load(&job->stopped);
    if (now_ns() - work->slice_start >= SLICE_NS ||
        (work->meek && atomic_load_explicit(&pool->busy_waiting, memory_order_relaxed)) ||
        (job->account && atomic_load_explicit(&pool->urgent_waiting, memory_order_relaxed))) {
        end_slice(work);
        int openings;
        struct choice next = order_choose(pool, &openings);
        for (; job->account && next.job && !next.job->account && !next.parked;
             next = order_choose(pool, &openings))
            take_up(work, next);
        work->job = job;
        if (order_is_held(pool, job) || pool->tokens_out > pool->tokens ||
            (next.job && next.job != job && order_outranks(next.job, job))) {
            list_insert_before(&pool->parked, &work->link);
            sleep_for_token(work, false);
        } else {
            dispatch(pool, sched_getcpu());
            pthread_mutex_unlock(&pool->lock);
        }
        begin_slice(work);
    }
    return atomic_load_explicit(&job->stopped, memory_order_relaxed);
}

void work_limit(struct work *work, int64_t ns)
{
    struct job *job = work->job;
    end_slice(work);
    job->cpu_limit = ns ? job->spent + ns : 0;
    atomic_compare_exchange_strong(&job->stopped, &(int){-ETIME}, 0);
    pthread_mutex_unlock(&work->pool->lock);
    begin_slice(work);
}

void work_stand_aside(struct work *work)
{
    struct pool *pool = work->pool;
    pthread_mutex_lock(&pool->lock);
    pool->tokens_out--;
    dispatch(pool, sched_getcpu());
    pthread_mutex_unlock(&pool->lock);
}

void work_rejoin(struct work *work)
{
    end_slice(work);
    list_insert_before(&work->pool->parked, &work->link);
    dispatch(work->pool, NO_CORE);
    pthread_mutex_unlock(&work->pool->lock);
    await_token(work, false);
    begin_slice(work);
}

int work_width(const struct work *work)
{
    return work->pool->width;
}

static void run_steps(struct group *group, int slot, struct work *work)
{
    for (int index; (index = atomic_fetch_add(&group->next, 1)) < group->count;) {
        int error = work_yield(work);
        if (!error)
            error = group->step(group->data, index, slot, work);
        if (error) {
            atomic_compare_exchange_strong(&group->error, &(int){0}, error);
            atomic_store(&group->next, group->count);
        }
    }
}

static void await_helpers(struct group *group, struct work *work)
{
    for (int64_t end = now_ns() + SPIN_NS; now_ns() < end; cpu_relax())
        if (!atomic_load(&group->helpers))
            return;
    end_slice(work);
    if (atomic_load(&group->helpers)) {
        group->sleeper = work;
        sleep_for_token(work, false);
    } else {
        pthread_mutex_unlock(&work->pool->lock);
    }
    begin_slice(work);
}

int work_parallel(struct work *work, int count, work_step *step, void *data)
{
    struct pool *pool = work->pool;
    struct group group = {.job = work->job, .step = step, .data = data, .count = count};
    if (count <= 1 || pool->width == 1) {
        run_steps(&group, 0, work);
        return atomic_load(&group.error);
    }

    group.free_slots = (UINT64_MAX >> (64 - pool->width)) - 1;
    pthread_mutex_lock(&pool->lock);
    list_insert_before(&pool->groups, &group.link);
    dispatch(pool, sched_getcpu());
    pthread_mutex_unlock(&pool->lock);

    run_steps(&group, 0, work);

    pthread_mutex_lock(&pool->lock);
    list_remove(&group.link);
    pthread_mutex_unlock(&pool->lock);
    await_helpers(&group, work);
    return atomic_load(&group.error);
}

/* Called and returns with the lock held. */
static void help_group(struct work *work, struct group *group)
{
    struct pool *pool = work->pool;
    struct account *account = group->job->account;
    bool idle = group->job->class == JOB_IDLE;
    int *helpers = !account ? NULL : idle ? &account->idle_helpers : &account->helpers;
    if (helpers)
        ++*helpers;
    pool->idle_threads += idle;
    int slot = __builtin_ctzll(group->free_slots);
    group->free_slots &= group->free_slots - 1;
    atomic_fetch_add(&group->helpers, 1);
    dispatch(pool, sched_getcpu());
    pthread_mutex_unlock(&pool->lock);

    begin_slice(work);
    run_steps(group, slot, work);
    end_slice(work);
    if (helpers)
        --*helpers;
    pool->idle_threads -= idle;

    /* The group may be gone as soon as its last helper is. */
    struct work *sleeper = group->sleeper;
    if (atomic_fetch_sub(&group->helpers, 1) == 1 && sleeper)
        list_insert_before(&pool->parked, &sleeper->link);
}

static void deliver(struct call *call)
{
    struct job *job = container_of(call, struct job, call);
    job->done(job, job->result);
}

/* Called and returns with the lock held. */
static void run_job(struct work *work, struct job *job)
{
    struct pool *pool = work->pool;
    struct lane *lane = order_leave_lane(job);
    lane->begun++;
    pool->idle_threads += job->class == JOB_IDLE;
    dispatch(pool, sched_getcpu());
    pthread_mutex_unlock(&pool->lock);

    begin_slice(work);
    atomic_fetch_add_explicit(&pool->jobs_begun, 1, memory_order_relaxed);
    job->result = job->run(job, work);
    atomic_fetch_sub_explicit(&pool->jobs_begun, 1, memory_order_relaxed);
    end_slice(work);
    lane->begun--;
    pool->idle_threads -= job->class == JOB_IDLE;
    if (!job->account)
        order_count_urgent(pool, -1);

    pthread_mutex_unlock(&pool->lock);
    if (job->done)
        loop_post(pool->loop, &job->call);
    else
        job->call.run(&job->call);
    pthread_mutex_lock(&pool->lock);
}

/* Called and returns with the lock held. */
static void take_up(struct work *work, struct choice choice)
{
    work->job = choice.job;
    if (choice.group)
        help_group(work, choice.group);
    else
        run_job(work, choice.job);
}

static void *thread_main(void *data)
{
    struct work *work = data;
    struct pool *pool = work->pool;
    await_token(work, false);

    pthread_mutex_lock(&pool->lock);
    while (!pool->quit) {
        pool->waking--;
        bool helped = false;
        int openings;
        for (struct choice next; (next = order_choose(pool, &openings)).job && !next.parked;) {
            helped = next.group;
            take_up(work, next);
        }
        if (pool->quit)
            break;
        list_insert_before(&pool->idle, &work->link);
        sleep_for_token(work, helped);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* More threads than cores would get nothing more done, and each would take as much of a core as the loop. */
static void count_cores(struct pool *pool)
{
    int64_t now = now_ns();
    cpu_set_t cores;
    if (!pool->loop || now < pool->recount_at || sched_getaffinity(0, sizeof cores, &cores) < 0)
        return;
    pool->tokens = min_int(pool->width, CPU_COUNT(&cores));
    pool->recount_at = now + RECOUNT_NS;
}

static void enqueue(struct pool *pool, struct job *job)
{
    job->pool = pool;
    job->spent = 0;
    atomic_store(&job->stopped, 0);
    pthread_mutex_lock(&pool->lock);
    count_cores(pool);
    job->turn = ++pool->turns;
    if (job->account)
        order_settle(pool, job->account);
    else
        order_count_urgent(pool, 1);
    order_join_lane(pool, job, job->class);
    dispatch(pool, NO_CORE);
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit(struct pool *pool, struct job *job)
{
    job->call.run = deliver;
    enqueue(pool, job);
}

void job_cancel(struct job *job)
{
    struct pool *pool = job->pool;
    if (atomic_exchange(&job->stopped, -ECANCELED) == -ECANCELED || !pool)
        return;
    /* Somebody may be waiting for its end, which must not come after that of slow jobs. */
    pthread_mutex_lock(&pool->lock);
    if (job->lane) {
        order_leave_lane(job);
        order_join_lane(pool, job, JOB_CANCELLED);
    }
    if (job->lane || job->class == JOB_IDLE)
        dispatch(pool, NO_CORE);
    pthread_mutex_unlock(&pool->lock);
}

const struct job *pool_job_here(struct pool *pool)
{
    const struct job *job = NULL;
    struct work *work;
    pthread_mutex_lock(&pool->lock);
    list_each (work, &pool->threads, member)
        if (pthread_equal(work->thread, pthread_self()))
            job = work->job;
    pthread_mutex_unlock(&pool->lock);
    return job;
}

struct awaited_job {
    struct job job;
    int (*run)(void *data, struct work *work);
    void *data;
    sem_t finished;
};

static int run_awaited(struct job *job, struct work *work)
{
    struct awaited_job *awaited = container_of(job, struct awaited_job, job);
    return awaited->run(awaited->data, work);
}

static void finish_awaited(struct call *call)
{
    sem_post(&container_of(call, struct awaited_job, job.call)->finished);
}

int pool_run(struct pool *pool, int (*run)(void *data, struct work *work), void *data)
{
    struct awaited_job awaited = {{.run = run_awaited, .call.run = finish_awaited}, run, data};
    sem_init(&awaited.finished, 0, 0);
    enqueue(pool, &awaited.job);
    while (sem_wait(&awaited.finished) < 0)
        continue;
    sem_destroy(&awaited.finished);
    return awaited.job.result;
}

/* Threads meet at the lock whenever a stage ends, and hold it for far less time than a sleep would take. */
static void init_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

struct pool *pool_create(struct loop *loop, int width)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->loop = loop;
    pool->tokens = pool->width = clamp_int(width, 1, POOL_MAX_WIDTH);
    /* Under a limit on address space a stack counts in full, however little of it is used. */
    size_t stacks = ram_address_limit() / 8 / STACK_SIZE;
    pool->most_threads = stacks < MAX_THREADS ? max_int((int)stacks, 2) : MAX_THREADS;
    pool->jobs_per_class = clamp_int(pool->most_threads / 4, 1, POOL_JOBS_PER_CLASS);
    init_lock(&pool->lock);
    struct list *lists[] = {&pool->lanes, &pool->groups, &pool->parked, &pool->idle, &pool->threads};
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        list_init(lists[i]);

    /* With one thread every job ends in time, even if no more can be had. */
    if (!add_thread(pool)) {
        pool_destroy(pool);
        return NULL;
    }
    /* Where stacks count against a limit, they are taken before users can take the addresses. */
    while (pool->most_threads < MAX_THREADS && add_thread(pool))
        continue;
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->quit = true;
    pthread_mutex_unlock(&pool->lock);

    struct work *work;
    list_each (work, &pool->threads, member)
        sem_post(&work->wake);
    list_each (work, &pool->threads, member)
        pthread_join(work->thread, NULL);
    list_each_safe (work, &pool->threads, member) {
        sem_destroy(&work->wake);
        free(work);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
