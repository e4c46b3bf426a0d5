/* Memory for many small things that are freed together. */
#pragma once

#include "base/budget.h"

#define STASH_ALIGNMENT 16
#define STASH_AHEAD 1024
#define CACHE_LINE 64

/* Belongs to one thread, and begins as zeros. A copy marks a state that it can be rewound to. */
struct stash {
    struct stash_block *blocks; /* the newest first */
    char *next;
    size_t room, total;
};

void *stash_grow(struct stash *stash, struct budget *budget, size_t size);
/* Frees what was taken since the mark was copied. */
void stash_rewind(struct stash *stash, struct stash mark);

/* NULL if memory is refused. */
static inline void *stash_take(struct stash *stash, struct budget *budget, size_t size)
{
    size = (size + STASH_ALIGNMENT - 1) & -(size_t)STASH_ALIGNMENT;
    if (size > stash->room)
        return stash_grow(stash, budget, size);
    /* A store that misses the cache holds up all after it, so what will be taken soon is fetched now. */
    for (size_t ahead = STASH_AHEAD; ahead < STASH_AHEAD + size && ahead < stash->room; ahead += CACHE_LINE)
        __builtin_prefetch(stash->next + ahead);
    stash->room -= size;
    stash->next += size;
    return stash->next - size;
}
