/*
 * Things that are charged to a budget but can be made again, and are given up when memory is short. Any
 * thread may call these, and all but the first two accept a NULL shelf.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct budget;

/* The lock guards all the lists, and the fields of what is on them. */
struct shelf {
    pthread_mutex_t lock; /* recursive: giving up one thing may destroy another */
    struct list things, loans;
    atomic_uint_least64_t clock; /* counts loans */

    /*
     * May be NULL, and is called without the lock. Ends the work within a budget that can be done again, and
     * returns when that has freed its memory. With `ahead` it is shelf_evict_ahead.
     */
    bool (*evict)(struct shelf *shelf, const struct budget *budget, bool ahead);
};

struct shelved {
    struct list link;
    const struct budget *budget;
    /* Called with the lock held. If the thing is `lent`, it frees only what its users hold references to. */
    void (*give_up)(struct shelved *thing, bool lent);
    atomic_uint_least64_t used; /* the clock when it was last put on the shelf */
    atomic_bool known;          /* whether it ever was */
};

/* While one lasts, whatever is put on the shelf counts as lent. */
struct loan {
    struct list link;
    uint64_t start;
    const struct budget *within; /* or NULL for all */
};

void shelf_init(struct shelf *shelf);
void shelf_finish(struct shelf *shelf);

void shelf_begin_loan(struct shelf *shelf, struct loan *loan);
/* For a long one, on the budget's shelf: it holds only what is charged to that budget or under it. */
void shelf_begin_loan_within(const struct budget *budget, struct loan *loan);
void shelf_end_loan(struct shelf *shelf, struct loan *loan);

/* The thing may be there already. Its `budget` and `give_up` are set, and the rest began as zeros. */
void shelf_put(struct shelf *shelf, struct shelved *thing);
/* The same during a loan, and without the lock from the second time on. */
void shelf_borrow(struct shelf *shelf, struct shelved *thing);
/* Before the thing is destroyed. */
void shelf_remove(struct shelf *shelf, struct shelved *thing);

/* Gives up what is charged to this budget or one under it. */
void shelf_clear(struct shelf *shelf, const struct budget *budget);
/* For when that was not enough: evicts, and then gives up what that has returned. */
void shelf_evict(struct shelf *shelf, const struct budget *budget);
/* Evicts without waiting, if this is a thread that should never wait. True if memory is yet to come back. */
bool shelf_evict_ahead(struct shelf *shelf, const struct budget *budget);
