/* The pool's insides, and the order in which its work runs. Every call needs the pool's lock. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/pool.h"
#include "base/steering.h"

#define SLICE_NS (2 * NS_PER_MS)

/* A thread. The links are guarded by the pool's lock, and the rest is the thread's own. */
struct work {
    struct pool *pool;
    struct list link; /* in idle or parked */
    struct list member;
    pthread_t thread;
    sem_t wake; /* posted with a token, or to quit */
    struct steering steering;
    atomic_int spinning_on; /* a core, or NO_CORE */
    struct job *job;
    int64_t slice_start, cpu_mark;
    bool meek; /* this slice ends as soon as any other work waits */
};

/* One call of work_parallel, on its caller's stack. */
struct group {
    struct list link;
    struct job *job;
    work_step *step;
    void *data;
    int count;
    atomic_int next, error, helpers;
    uint64_t free_slots;  /* under the lock */
    struct work *sleeper; /* under the lock: the caller, if it sleeps until the helpers are done */
};

struct pool {
    struct loop *loop;
    int width, most_threads, jobs_per_class;
    atomic_bool urgent_waiting, busy_waiting; /* the latter: any work that is not idle */
    atomic_bool idle_starved;
    atomic_int jobs_begun; /* and not ended */

    pthread_mutex_t lock; /* guards the rest */
    struct list lanes, groups, parked;
    struct lane urgent;
    int urgent_jobs;      /* that have not ended */
    int64_t overdue_from; /* while there are any */
    struct list idle, threads;
    int thread_count, tokens, tokens_out, waking;
    int64_t recount_at;
    int64_t spent_floor, idle_floor;
    int64_t idle_ran; /* when a JOB_IDLE last did */
    int idle_threads; /* that those hold */
    uint64_t turns;
    bool quit;
};

/* What is next in line: at most one of group and parked is set, and with neither the job has not begun. */
struct choice {
    struct job *job;
    struct group *group;
    struct work *parked;
};

/* For jobs that have not begun. */
void order_join_lane(struct pool *pool, struct job *job, enum job_class class);
struct lane *order_leave_lane(struct job *job);
/* By 1 when an urgent job is submitted, and by -1 when it has ended. */
void order_count_urgent(struct pool *pool, int change);
/* Brings an account up to date with the others, and with what the loop has done for it. */
void order_settle(const struct pool *pool, struct account *account);

/* Charges a slice of CPU time. */
void order_charge(struct pool *pool, struct job *job, int64_t spent);

/* These two need no lock. The first: whether all other work goes before it. */
bool order_is_meek(const struct job *job);
/* A cancelled JOB_IDLE. It has only its memory left to free, for which the holder of a token may be waiting.
 */
bool order_is_leaving(const struct job *job);

/* `b` may be NULL. */
bool order_outranks(const struct job *a, const struct job *b);
/* Whether it must not run now, even if a token is free. */
bool order_is_held(const struct pool *pool, const struct job *job);

/* `openings` receives how many idle threads could be given work. */
struct choice order_choose(struct pool *pool, int *openings);
struct choice order_choose_parked(struct pool *pool);
