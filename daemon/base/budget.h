/*
 * Memory that clients cause is taken from a budget, so that a quota refuses it before it is spent.
 * Any thread may allocate and free. A budget must outlive its allocations.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct account;
struct ram;
struct shelf;
struct spares;
struct sweeper;

struct budget {
    struct budget *parent; /* charged too; may be NULL */
    size_t limit;
    atomic_size_t used;
    struct spares *spares;   /* of one without a parent, or NULL */
    struct sweeper *sweeper; /* of one without a parent, or NULL */
    struct account *account; /* whose CPU time frees what is in it and under it, or NULL */
    struct ram *ram;         /* of one without a parent, or NULL */
    struct shelf *shelf;     /* of one without a parent, or NULL */

    /* Of a user's quota. */
    const struct budget *content;
    atomic_bool privileged; /* it may use the administrators' reserve */
};

void budget_init(struct budget *budget, struct budget *parent, size_t limit);
/*
 * Makes a user's quota under the budget of all users, and under that the budget for what stays. Content
 * leaves some of both free for commands, so that it can still be removed; ordinary users leave some for
 * administrators; and those who take much leave some for those who take little.
 */
void budget_init_user(struct budget *quota, struct budget *content, struct budget *all, size_t limit);
/*
 * Has a budget without a parent keep freed blocks of this size for itself and those under it. They are not
 * charged, and go back to the heap once they come to more than twice what is, so nothing has to finish them.
 */
void budget_keep_spares(struct budget *budget, struct spares *spares, size_t size);

/* For memory that is held in another way. */
bool budget_charge(struct budget *budget, size_t size);
void budget_refund(struct budget *budget, size_t size);

/* Whether the process has the addresses for a library to map a file, or to use the heap, on this budget's
 * behalf. */
bool budget_may_map(const struct budget *budget, size_t size);
bool budget_heap_has_room(const struct budget *budget, size_t size);

/* What is given up before this budget refuses anything, or NULL. */
struct shelf *budget_shelf(const struct budget *budget);

/* These give NULL past the limit or on overflow. Blocks of 1 KiB or more are aligned to 64, others to 16. */
void *budget_alloc(struct budget *budget, size_t size);
void *budget_alloc_array(struct budget *budget, size_t count, size_t size);
void *budget_zalloc(struct budget *budget, size_t count, size_t size);

/*
 * Makes room for `needed` elements in the array whose pointer is at `array_pointer`, growing it
 * geometrically. Returns 0, or -ENOMEM with the array unchanged.
 */
int budget_reserve(struct budget *budget, void *array_pointer, size_t *capacity, size_t needed, size_t size);

/* Accepts NULL. */
void budget_free(void *memory);
