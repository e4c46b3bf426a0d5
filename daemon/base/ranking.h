/*
 * An intrusive search tree that tells where an element belongs in a sorted list, in logarithmic time and with
 * no allocation. An empty one is a NULL root. It belongs to one thread.
 */
#pragma once

#include <stdint.h>

struct rank {
    /* The key, which must not change while it is in a tree. */
    int major;
    uint64_t minor;

    struct rank *lower, *higher;
};

/* Returns the next lower element, or NULL if there is none. */
struct rank *ranking_insert(struct rank **root, struct rank *rank);
/* It must be in that tree. */
void ranking_remove(struct rank **root, struct rank *rank);
