#include "base/spares.h"

#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)0)
#endif

/* A holder that takes longer than this has lost its core, and the heap serves instead. */
enum { LOCK_TRIES = 1000 };

static bool try_lock(struct spares *spares)
{
    for (int i = 0; i < LOCK_TRIES; i++)
        if (!atomic_load_explicit(&spares->busy, memory_order_relaxed) &&
            !atomic_exchange_explicit(&spares->busy, true, memory_order_acquire))
            return true;
    return false;
}

static size_t count_of(const struct spares *spares)
{
    return atomic_load_explicit(&spares->count, memory_order_relaxed);
}

static void unlock(struct spares *spares, size_t count)
{
    atomic_store_explicit(&spares->count, count, memory_order_relaxed);
    atomic_store_explicit(&spares->busy, false, memory_order_release);
}

void *spares_take(struct spares *spares, size_t size)
{
    if (size != spares->size || !try_lock(spares))
        return NULL;
    size_t count = count_of(spares);
    void *block = count ? spares->blocks[--count] : NULL;
    unlock(spares, count);
    if (block)
        ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

bool spares_keep(struct spares *spares, void *block, size_t size)
{
    if (size != spares->size || !try_lock(spares))
        return false;
    size_t count = count_of(spares);
    bool kept = count < SPARES_MOST;
    if (kept) {
        ASAN_POISON_MEMORY_REGION(block, size);
        spares->blocks[count++] = block;
    }
    unlock(spares, count);
    return kept;
}

size_t spares_limit(struct spares *spares, size_t bytes)
{
    if (count_of(spares) * spares->size <= bytes || !try_lock(spares))
        return 0;
    size_t count = count_of(spares);
    for (size_t i = count; i-- > 0;)
        free(spares->blocks[i]);
    unlock(spares, 0);
    return count * spares->size;
}
