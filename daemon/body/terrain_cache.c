#include "body/terrain_cache.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

/* Beside a picture's own meshes it keeps this many, for a view that sways. */
enum { SPARES = 128 };

struct entry {
    uint32_t key;
    struct mesh *mesh; /* referenced; NULL until it is made */
};

/* Never changes once the cache has it. */
struct terrain_stock {
    atomic_size_t refs;
    size_t count, slot_count;
    uint32_t *slots;        /* open addressing: an entry's index plus one */
    struct entry entries[]; /* the last used first */
};

/* Shared by the threads that make one picture's missing meshes. */
struct making {
    const struct terrain_shape *shape;
    const struct terrain_piece *pieces;
    struct terrain_stock *stock;
    uint32_t *missing;
    struct budget *budget;
};

static uint32_t key_of(const struct terrain_shape *shape, struct terrain_piece piece)
{
    uint32_t place = (uint32_t)(piece.tile.level << 20 | piece.tile.row << 10 | piece.tile.column);
    return place << 6 | piece.seams << 2 | (uint32_t)(shape->colored << 1 | shape->mapped);
}

static struct terrain_stock *stock_create(size_t capacity, struct budget *budget)
{
    size_t slot_count = 2 * capacity, entries = capacity * sizeof(struct entry);
    struct terrain_stock *stock =
        budget_zalloc(budget, 1, sizeof *stock + entries + slot_count * sizeof(uint32_t));
    if (!stock)
        return NULL;
    atomic_init(&stock->refs, 1);
    stock->slot_count = slot_count;
    stock->slots = (uint32_t *)&stock->entries[capacity];
    return stock;
}

static void stock_unref(struct terrain_stock *stock)
{
    if (!stock || atomic_fetch_sub_explicit(&stock->refs, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < stock->count; i++)
        mesh_unref(stock->entries[i].mesh);
    budget_free(stock);
}

static uint32_t *slot_of(const struct terrain_stock *stock, uint32_t key)
{
    size_t slot = (uint64_t)(key * 0x9e3779b1U) * stock->slot_count >> 32;
    while (stock->slots[slot] && stock->entries[stock->slots[slot] - 1].key != key)
        slot = slot + 1 < stock->slot_count ? slot + 1 : 0;
    return &stock->slots[slot];
}

static struct mesh *stock_find(const struct terrain_stock *stock, uint32_t key)
{
    uint32_t number = stock ? *slot_of(stock, key) : 0;
    return number ? stock->entries[number - 1].mesh : NULL;
}

static void stock_add(struct terrain_stock *stock, uint32_t key, struct mesh *mesh)
{
    stock->entries[stock->count++] = (struct entry){key, mesh_ref(mesh)};
    *slot_of(stock, key) = (uint32_t)stock->count;
}

static struct terrain_stock *borrow(struct terrain_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct terrain_stock *stock = cache->stock;
    if (stock)
        atomic_fetch_add_explicit(&stock->refs, 1, memory_order_relaxed);
    pthread_mutex_unlock(&cache->lock);
    return stock;
}

static void replace(struct terrain_cache *cache, struct terrain_stock *stock)
{
    pthread_mutex_lock(&cache->lock);
    struct terrain_stock *old = cache->stock;
    cache->stock = stock;
    pthread_mutex_unlock(&cache->lock);
    stock_unref(old);
}

static void give_up(struct shelved *thing, bool lent)
{
    replace(container_of(thing, struct terrain_cache, shelved), NULL);
}

void terrain_cache_init(struct terrain_cache *cache, const struct budget *budget)
{
    *cache = (struct terrain_cache){.shelved = {.budget = budget, .give_up = give_up}};
    pthread_mutex_init(&cache->lock, NULL);
}

void terrain_cache_finish(struct terrain_cache *cache)
{
    shelf_remove(budget_shelf(cache->shelved.budget), &cache->shelved);
    stock_unref(cache->stock);
    pthread_mutex_destroy(&cache->lock);
}

static int make_step(void *data, int index, int slot, struct work *work)
{
    const struct making *job = data;
    uint32_t number = job->missing[index];
    return terrain_mesh_create(job->shape, job->pieces[number], job->budget, work,
                               &job->stock->entries[number].mesh);
}

/* The old stock isn't held while meshes are made, so that it can be given up for their memory. */
static int gather(struct terrain_cache *cache, struct making *job, size_t count, struct work *work)
{
    struct terrain_stock *old = borrow(cache), *stock = job->stock;
    int missing = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = key_of(job->shape, job->pieces[i]);
        stock_add(stock, key, stock_find(old, key));
        if (!stock->entries[i].mesh)
            job->missing[missing++] = (uint32_t)i;
    }
    stock_unref(old);
    int error = missing ? work_parallel(work, missing, make_step, job) : 0;
    if (error)
        return error;
    old = borrow(cache);
    for (size_t i = 0; old && i < old->count && stock->count < count + SPARES; i++)
        if (!stock_find(stock, old->entries[i].key))
            stock_add(stock, old->entries[i].key, old->entries[i].mesh);
    stock_unref(old);
    return 0;
}

int terrain_cache_show(struct terrain_cache *cache, const struct terrain_shape *shape,
                       const struct terrain_piece *pieces, size_t count, struct showing *showing,
                       const struct material *material)
{
    struct making job = {shape, pieces, .budget = showing->budget};
    job.stock = stock_create(count + SPARES, job.budget);
    job.missing = job.stock ? budget_alloc_array(job.budget, count + 1, sizeof *job.missing) : NULL;
    int error = job.missing ? gather(cache, &job, count, showing->work) : -ENOMEM;
    budget_free(job.missing);
    for (size_t i = 0; i < count && !error; i++)
        error = showing_add(showing, mesh_ref(job.stock->entries[i].mesh), material);
    if (error) {
        stock_unref(job.stock);
        return error;
    }
    replace(cache, job.stock);
    shelf_put(budget_shelf(job.budget), &cache->shelved);
    return 0;
}
