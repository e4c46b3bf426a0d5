#include "text/cache.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "text/fonts.h"
#include "text/glyph.h"

/* What is done in one turn with the lock, in lookups. */
#define TURN_EFFORT 4096
#define MAKING_EFFORT 512

void cache_init(struct cache *cache)
{
    budget_init(&cache->budget, NULL, SIZE_MAX);
    list_init(&cache->entries);
}

void glyph_unref(const struct glyph *glyph)
{
    struct entry *entry = container_of(glyph, struct entry, glyph);
    if (atomic_fetch_sub_explicit(&entry->refs, 1, memory_order_acq_rel) > 1)
        return;
    if (entry->key.form == GLYPH_PICTURE)
        image_unref(glyph->picture);
    budget_free(entry);
}

/* The link that points to the key's entry, or the empty one at the end of its bucket. */
static struct entry **find(struct cache *cache, const struct glyph_key *key)
{
    uint64_t mixed = key->typeface << 44 ^ (uint64_t)key->size << 24 ^ (uint64_t)key->index << 4 ^
                     (uint64_t)key->form << 2 ^ key->phase;
    struct entry **link = &cache->buckets[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BUCKET_BITS)];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

static void trim(struct cache *cache, size_t bytes)
{
    struct entry *entry;
    list_each_safe (entry, &cache->entries, link) {
        if (cache->bytes <= bytes)
            break;
        *find(cache, &entry->key) = entry->next;
        list_remove(&entry->link);
        cache->bytes -= entry->glyph.bytes;
        glyph_unref(&entry->glyph);
    }
}

void cache_finish(struct cache *cache)
{
    trim(cache, 0);
}

static const struct glyph *fetch(struct cache *cache, struct typeface *typeface, const struct glyph_key *key,
                                 int *effort)
{
    struct entry *entry = *find(cache, key);
    if (entry) {
        list_remove(&entry->link);
    } else {
        *effort += MAKING_EFFORT;
        entry = glyph_make(typeface, key, &cache->budget);
        if (!entry)
            return NULL;
        trim(cache, CACHE_BYTES - MIN(entry->glyph.bytes, CACHE_BYTES));
        cache->bytes += entry->glyph.bytes;
        *find(cache, key) = entry;
    }
    list_insert_before(&cache->entries, &entry->link);
    atomic_fetch_add_explicit(&entry->refs, 1, memory_order_relaxed);
    return &entry->glyph;
}

int glyphs_fetch(struct fonts *fonts, enum glyph_form form, double size, struct glyph_order *orders,
                 size_t count, struct work *work)
{
    bool sized = form == GLYPH_SMOOTH || form == GLYPH_ALIASED;
    struct glyph_key key = {.size = (uint16_t)(sized ? lround(size * 64) : 0), .form = (uint8_t)form};
    size_t done = 0;
    int error = 0;
    while (done < count && !error) {
        error = fonts_lock(fonts, work);
        if (error)
            break;
        int effort = 0;
        for (; done < count && effort < TURN_EFFORT; done++, effort++) {
            struct glyph_order *order = &orders[done];
            key.typeface = order->wanted->typeface->serial;
            key.index = order->wanted->index;
            key.phase = (uint8_t)order->phase;
            order->glyph = fetch(&fonts->cache, order->wanted->typeface, &key, &effort);
            if (!order->glyph) {
                error = -ENOMEM;
                break;
            }
        }
        fonts_unlock(fonts);
        if (!error && effort >= MAKING_EFFORT)
            error = work_yield(work);
    }
    while (error && done > 0)
        glyph_unref(orders[--done].glyph);
    return error;
}
