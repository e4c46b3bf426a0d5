/* The glyphs used last, up to a fixed number of bytes. It needs the fonts' lock. */
#pragma once

#include "text/text.h"

#define CACHE_BYTES (4 << 20)
#define CACHE_BUCKET_BITS 13

struct glyph_key {
    uint64_t typeface; /* its serial */
    uint32_t index;
    uint16_t size; /* in 64ths of a pixel */
    uint8_t form, phase;
};

/* One allocation from the cache's budget. */
struct entry {
    struct glyph glyph;
    atomic_int refs;
    struct glyph_key key;
    struct entry *next; /* in its bucket */
    struct list link;
    _Alignas(16) uint8_t data[];
};

struct cache {
    struct budget budget; /* has no limit, since an evicted glyph lasts while it is being drawn */
    size_t bytes;
    struct list entries; /* the last used last */
    struct entry *buckets[1 << CACHE_BUCKET_BITS];
};

/* The cache must be zeroed. */
void cache_init(struct cache *cache);
void cache_finish(struct cache *cache);
