/* Open addressing with linear probing, at most half full. */
#include "base/table.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

/* Seeded from the kernel's random bytes for this process, so that clients can't choose names that collide. */
static uint64_t hash_key(const char *key)
{
    uint64_t hash;
    memcpy(&hash, (const char *)getauxval(AT_RANDOM) + 8, sizeof hash); // NOLINT(performance-no-int-to-ptr)
    for (; *key; key++) {
        hash = (hash ^ (unsigned char)*key) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

/* The slot that holds the key, or the free one where it belongs. */
static struct table_slot *find(const struct table *table, const char *key, uint64_t hash)
{
    size_t mask = table->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct table_slot *slot = &table->slots[i];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

static int grow(struct table *table, struct budget *budget)
{
    struct table grown = {.capacity = table->capacity ? table->capacity * 2 : 8, .count = table->count};
    grown.slots = budget_zalloc(budget, grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return -ENOMEM;
    table_each (slot, table)
        *find(&grown, slot->key, slot->hash) = *slot;
    budget_free(table->slots);
    *table = grown;
    return 0;
}

void table_finish(struct table *table)
{
    budget_free(table->slots);
    *table = (struct table){0};
}

void *table_get(const struct table *table, const char *key)
{
    return table->count ? find(table, key, hash_key(key))->value : NULL;
}

int table_put(struct table *table, struct budget *budget, const char *key, void *value)
{
    uint64_t hash = hash_key(key);
    struct table_slot *slot = table->capacity ? find(table, key, hash) : NULL;
    if (!slot || !slot->key) {
        if (table->count >= table->capacity / 2 && grow(table, budget) < 0)
            return -ENOMEM;
        slot = find(table, key, hash);
        table->count++;
    }
    *slot = (struct table_slot){key, value, hash};
    return 0;
}

void table_remove(struct table *table, const char *key)
{
    if (!table->count)
        return;
    struct table_slot *slots = table->slots, *slot = find(table, key, hash_key(key));
    if (!slot->key)
        return;

    /* Pull back each later entry of the run whose probe sequence passes through the hole. */
    size_t mask = table->capacity - 1, hole = (size_t)(slot - slots);
    for (size_t i = (hole + 1) & mask; slots[i].key; i = (i + 1) & mask) {
        if (((i - slots[i].hash) & mask) >= ((i - hole) & mask)) {
            slots[hole] = slots[i];
            hole = i;
        }
    }
    slots[hole] = (struct table_slot){0};
    table->count--;
}
