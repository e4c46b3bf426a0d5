/*
 * Frees large things away from the loop. Whatever may take long to free offers itself here when its last
 * reference goes. The loop's thread frees a little in each round, and the rest becomes a job of the user
 * whose memory it is. That memory stays charged until then.
 */
#pragma once

#include <pthread.h>

#include "base/budget.h"
#include "base/pool.h"

/* A block this large is worth offering, with a weight of one for each SWEEP_BLOCK_BYTES. */
#define SWEEP_LEAST_BYTES (256 << 10)
#define SWEEP_BLOCK_BYTES (8 << 10)

/* It belongs to the loop's thread. Zeroed, it takes nothing. */
struct sweeper {
    struct loop *loop;
    struct pool *pool;
    pthread_t thread;
    void (*swept)(struct sweeper *sweeper); /* sweeper_has_freed may have a new answer */
    struct list heaps;
    uint64_t taken; /* counts the things */
    uint64_t round;
    size_t allowance; /* the weight that this round may still free */
    bool stopped;
};

/* For all that is under a budget without a parent, and has an account. No worker may be using those yet. */
void sweeper_start(struct sweeper *sweeper, struct budget *root, struct loop *loop, struct pool *pool,
                   void (*swept)(struct sweeper *sweeper));
/* Takes no more. Ask until it is true, when all is freed. */
bool sweeper_stop(struct sweeper *sweeper);

/*
 * From any thread, and the budget may be NULL. `weight` is about how many small blocks there are to free. If
 * this is true a worker will call `destroy`; else the caller frees the thing now.
 */
typedef void sweeper_destroy(void *thing, const void *context);
bool sweeper_takes(struct budget *budget, size_t weight, sweeper_destroy *destroy, void *thing,
                   const void *context);

/* Whether all of an account's things are gone that were among the first `taken`. */
bool sweeper_has_freed(const struct sweeper *sweeper, const struct account *account, uint64_t taken);
