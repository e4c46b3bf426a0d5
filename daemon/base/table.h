/*
 * A hash table from strings to pointers. It does not copy keys: each must stay valid and unchanged while it
 * is in the table. A zeroed table is empty. One thread at a time may change it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/budget.h"

struct table_slot {
    const char *key; /* NULL in a free slot */
    void *value;
    uint64_t hash;
};

struct table {
    struct table_slot *slots;
    size_t capacity, count;
};

void table_finish(struct table *table);
void *table_get(const struct table *table, const char *key);

/* Adds an entry, or replaces the key pointer and value of an equal key, which cannot fail. 0 or -ENOMEM. */
int table_put(struct table *table, struct budget *budget, const char *key, void *value);
void table_remove(struct table *table, const char *key);

/* Visits each used slot, in no useful order. The body must not add or remove entries. */
#define table_each(slot, table)                                                                              \
    for (struct table_slot * (slot) = (table)->slots; (slot) && (slot) < (table)->slots + (table)->capacity; \
         (slot)++)                                                                                           \
        if ((slot)->key)
