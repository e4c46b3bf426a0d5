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

/* Jobs with one account share one portion of the CPU. Zero it once; the pool's lock guards it. */
struct account {
    int64_t spent;
};

struct job {
    /* Set by the submitter. */
    int (*run)(struct job *job, struct work *work); /* on a worker */
    void (*done)(struct job *job, int result);      /* afterwards, on the loop's thread */
    struct account *account;                        /* NULL makes the job urgent */
    int64_t cpu_limit;                              /* nanoseconds, or 0 for none */

    /* The pool's own. */
    struct list link;
    struct call call;
    int64_t spent;
    uint64_t turn;
    atomic_int stopped;
    int result;
};

/* `loop` may be NULL if only pool_run is used. */
struct pool *pool_create(struct loop *loop, int width);
/* No job may be unfinished. */
void pool_destroy(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
/* Makes the job's work_yield calls fail with -ECANCELED. Its `done` is still called. */
void job_cancel(struct job *job);

/* Runs a function as an urgent job and waits for its result. For tests and benchmarks. */
int pool_run(struct pool *pool, int (*run)(void *data, struct work *work), void *data);

/*
 * Call it at least every millisecond of work; it costs a clock reading. Returns 0 to go on, or -ECANCELED or
 * -ETIME (the CPU limit), which the caller passes up after freeing what it holds.
 */
int work_yield(struct work *work);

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
