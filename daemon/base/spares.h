/*
 * Freed blocks of one size, kept to be used again. Tiles come and go by the hundred in every frame, on all
 * threads at once, and malloc makes those sleep on its lock. Any thread may call these, and none ever sleeps.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define SPARES_MOST 1024

/* Zero it, and set `size`. */
struct spares {
    size_t size;
    atomic_bool busy; /* guards the blocks and changes of the count */
    atomic_size_t count;
    void *blocks[SPARES_MOST];
};

/* A block from malloc, or NULL. */
void *spares_take(struct spares *spares, size_t size);
/* If this is false, the block is still the caller's. Its size is the one that it was asked for with. */
bool spares_keep(struct spares *spares, void *block, size_t size);

/* Frees them all if they come to more than this. Returns the bytes freed. */
size_t spares_limit(struct spares *spares, size_t bytes);
