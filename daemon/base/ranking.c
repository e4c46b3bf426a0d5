/* A treap: in order by key, and a heap by a hash of the address, which balances it whatever the keys are. */
#include "base/ranking.h"

#include <stdbool.h>
#include <stddef.h>

static bool precedes(const struct rank *a, const struct rank *b)
{
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : (uintptr_t)a < (uintptr_t)b;
}

static uint64_t weight(const struct rank *rank)
{
    uint64_t mixed = (uintptr_t)rank * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

struct rank *ranking_insert(struct rank **root, struct rank *rank)
{
    struct rank *previous = NULL;
    while (*root && weight(*root) > weight(rank)) {
        if (precedes(*root, rank)) {
            previous = *root;
            root = &previous->higher;
        } else {
            root = &(*root)->lower;
        }
    }

    /* What hung here is split in two. */
    struct rank **lower = &rank->lower, **higher = &rank->higher;
    for (struct rank *rest = *root; rest;) {
        if (precedes(rest, rank)) {
            previous = *lower = rest;
            lower = &rest->higher;
            rest = rest->higher;
        } else {
            *higher = rest;
            higher = &rest->lower;
            rest = rest->lower;
        }
    }
    *lower = *higher = NULL;
    *root = rank;
    return previous;
}

void ranking_remove(struct rank **root, struct rank *rank)
{
    while (*root != rank)
        root = precedes(*root, rank) ? &(*root)->higher : &(*root)->lower;

    struct rank *lower = rank->lower, *higher = rank->higher;
    while (lower && higher) {
        if (weight(lower) > weight(higher)) {
            *root = lower;
            root = &lower->higher;
            lower = lower->higher;
        } else {
            *root = higher;
            root = &higher->lower;
            higher = higher->lower;
        }
    }
    *root = lower ? lower : higher;
}
