/* Large blocks of memory are cleared, and so faulted in, a piece at a time. */
#pragma once

#include <errno.h>
#include <string.h>

#include "base/budget.h"
#include "base/pool.h"

#define ZEROING_PIECE ((size_t)256 << 10)

/* 0 or the error of work_yield, which is called only between pieces. */
static inline int work_zero(struct work *work, void *memory, size_t size)
{
    char *at = memory;
    for (; size > ZEROING_PIECE; at += ZEROING_PIECE, size -= ZEROING_PIECE) {
        memset(at, 0, ZEROING_PIECE);
        int error = work_yield(work);
        if (error)
            return error;
    }
    memset(at, 0, size);
    return 0;
}

/* budget_zalloc that yields. With NULL it sets `error` to -ENOMEM or that of work_yield, and else to 0. */
static inline void *work_zalloc(struct work *work, struct budget *budget, size_t count, size_t size,
                                int *error)
{
    void *memory = budget_alloc_array(budget, count, size);
    *error = memory ? work_zero(work, memory, count * size) : -ENOMEM;
    if (!*error)
        return memory;
    budget_free(memory);
    return NULL;
}

/*
 * The same for an array that needs no zeros but is filled in no order. A large one is cleared all the same,
 * as its first few stores would otherwise fault in all of its huge pages at once.
 */
static inline void *work_alloc_scattered(struct work *work, struct budget *budget, size_t count, size_t size,
                                         int *error)
{
    if (count > 32 * ZEROING_PIECE / size)
        return work_zalloc(work, budget, count, size, error);
    void *memory = budget_alloc_array(budget, count, size);
    *error = memory ? 0 : -ENOMEM;
    return memory;
}
