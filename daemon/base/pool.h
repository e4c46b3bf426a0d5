/*
 * The worker pool. A job is straight-line code on a thread of its own, but only `width` threads run at any
 * moment. At each work_yield a thread may be parked in favour of a more deserving job: an urgent one, else
 * the one whose account has had the least CPU time. Renderers thus need no resumable state.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "base/loop.h"

#define POOL_MAX_WIDTH 64

struct pool;

/* A running thread's handle on its job. Valid only on the thread it was given to. */
struct work;

/*
 * A job that has begun holds a thread, so an account has only so many of each class under way, and its others
 * wait in the order they came. Classes are counted apart, so that no number of one can shut out another.
 */
enum job_class {
    JOB_COMMAND,   /* a client has asked for it */
    JOB_FRAME,     /* the next picture of something that moves by itself */
    JOB_UPKEEP,    /* freeing memory */
    JOB_IDLE,      /* refining a picture; it runs only while no other class of any account wants to */
    JOB_CANCELLED, /* the pool's own: those that were cancelled before they began */
    JOB_CLASSES,
};
#define POOL_JOBS_PER_CLASS 16

/* The pool's own: an account's jobs of one class. */
struct lane {
    struct list link, jobs; /* while it has jobs that have not begun */
    int begun;
};

/* Jobs with one account share one portion of the CPU. Zero it once; the pool's lock guards it. */
struct account {
    int64_t spent;
    struct lane lanes[JOB_CLASSES];
    int64_t idle_spent; /* by JOB_IDLE, which is shared out by itself */
    int idle_helpers;
    int helpers;        /* threads that have joined its calls of work_parallel */
    struct share share; /* the loop's. Time that is spent there counts here too. */
};

struct job {
    /* Set by the submitter. */
    int (*run)(struct job *job, struct work *work); /* on a worker */
    void (*done)(struct job *job, int result);      /* afterwards, on the loop's thread */
    struct account *account;                        /* NULL makes the job urgent */
    int64_t cpu_limit;                              /* nanoseconds, or 0 for none */
    enum job_class class;
    atomic_bool awaited; /* at any time: this JOB_IDLE gets a little time even while others want it all */

    /* The pool's own. */
    struct pool *pool;
    struct lane *lane; /* until it begins */
    struct list link;
    struct call call;
    int64_t spent;
    uint64_t turn;
    atomic_int stopped;
    int result;
};

/* `loop` may be NULL if only pool_run is used. With one, no more threads run at once than it has cores. */
struct pool *pool_create(struct loop *loop, int width);
/* No job may be unfinished. */
void pool_destroy(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
/*
 * Makes the job's work_yield calls fail with -ECANCELED. Its `done` is still called. A JOB_IDLE that has
 * begun then waits for no other job, so one may wait for it.
 */
void job_cancel(struct job *job);
/* The job that the calling thread is running, or NULL. */
const struct job *pool_job_here(struct pool *pool);

/* Runs a function as an urgent job and waits for its result. For tests and benchmarks. */
int pool_run(struct pool *pool, int (*run)(void *data, struct work *work), void *data);

/*
 * Call it at least every millisecond of work; it costs a clock reading. Returns 0 to go on, or -ECANCELED or
 * -ETIME (the CPU limit), which the caller passes up after freeing what it holds.
 */
int work_yield(struct work *work);

/* From now on the job may take so much more CPU time, or any amount with 0. It forgives an earlier -ETIME. */
void work_limit(struct work *work, int64_t ns);

/*
 * Around a long call that can't yield. The thread goes on at the kernel's discretion and lets another take
 * its place. The time is charged when it rejoins. In between, `work` must not be used.
 */
void work_stand_aside(struct work *work);
void work_rejoin(struct work *work);

/* How many threads one work_parallel can use. */
int work_width(const struct work *work);

/*
 * Calls `step` once for each index below `count`, on this thread and any that are free, and yields between
 * steps. Indices are handed out in rising order. `slot` is below work_width, and no two threads have the same
 * one during a call, so it can select scratch memory. After a step fails no more begin, and its error is
 * returned. Steps may call work_parallel themselves.
 */
typedef int work_step(void *data, int index, int slot, struct work *work);
int work_parallel(struct work *work, int count, work_step *step, void *data);
