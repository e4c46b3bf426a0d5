/*
 * Nothing is allocated or freed under the lock, since either may take the shelf's, which is held in give_up.
 */
#include "body/mesh_cache.h"

#include <errno.h>

#include "base/shelf.h"
#include "base/sweeper.h"
#include "mesh/cluster.h"

enum {
    LOOKUPS_PER_YIELD = 1024,
    ENTRY_BYTES = 128,
    BYTES_PER_WEIGHT = 4096,
    LEAST_BUCKETS = 16,
};

struct entry {
    struct list link;
    struct entry *next; /* in its bucket */
    struct mesh_key key;
    struct mesh *mesh;
    size_t bytes;
    uint64_t used;
};

struct mesh_cache {
    atomic_size_t refs;
    struct budget *budget;
    size_t spares, spare_bytes;
    struct shelved shelved;

    pthread_mutex_t lock; /* guards the rest */
    struct list entries;  /* the least recently used first */
    struct entry **buckets;
    size_t bucket_count, count, bytes;
    uint64_t showings;
};

static struct entry **bucket_of(const struct mesh_cache *cache, uint64_t place)
{
    return &cache->buckets[(place * 0x9e3779b97f4a7c15 >> 32) * cache->bucket_count >> 32];
}

static bool is_idle(const struct mesh_cache *cache, const struct entry *entry)
{
    return cache->showings - entry->used > cache->refs;
}

static void take_out(struct mesh_cache *cache, struct entry *entry, struct list *dropped)
{
    struct entry **at = bucket_of(cache, entry->key.place);
    while (*at != entry)
        at = &(*at)->next;
    *at = entry->next;
    list_remove(&entry->link);
    list_insert_before(dropped, &entry->link);
    cache->count--;
    cache->bytes -= entry->bytes;
}

static void free_entries(struct list *entries)
{
    struct entry *entry;
    list_each_safe (entry, entries, link) {
        mesh_unref(entry->mesh);
        budget_free(entry);
    }
}

static size_t count_idle(const struct mesh_cache *cache)
{
    size_t count = 0;
    const struct entry *entry;
    list_each (entry, &cache->entries, link) {
        if (!is_idle(cache, entry))
            break;
        count++;
    }
    return count;
}

/* Unless it drops all, this ends a showing. */
static void drop_oldest(struct mesh_cache *cache, bool all)
{
    struct list dropped;
    list_init(&dropped);
    pthread_mutex_lock(&cache->lock);
    cache->showings += !all;
    size_t idle = !all && cache->bytes > cache->spare_bytes ? count_idle(cache) : 0;
    struct entry *entry;
    list_each_safe (entry, &cache->entries, link) {
        if (!all && (cache->bytes <= cache->spare_bytes || idle-- <= cache->spares))
            break;
        take_out(cache, entry, &dropped);
    }
    pthread_mutex_unlock(&cache->lock);
    free_entries(&dropped);
}

static void give_up(struct shelved *shelved, bool lent)
{
    drop_oldest(container_of(shelved, struct mesh_cache, shelved), true);
}

struct mesh_cache *mesh_cache_create(struct budget *budget, size_t spares, size_t spare_bytes)
{
    struct mesh_cache *cache = budget_alloc(budget, sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (struct mesh_cache){.refs = 1,
                                 .budget = budget,
                                 .spares = spares,
                                 .spare_bytes = spare_bytes,
                                 .shelved = {.budget = budget, .give_up = give_up},
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    list_init(&cache->entries);
    return cache;
}

struct mesh_cache *mesh_cache_ref(struct mesh_cache *cache)
{
    atomic_fetch_add_explicit(&cache->refs, 1, memory_order_relaxed);
    return cache;
}

static void destroy(void *thing, const void *context)
{
    struct mesh_cache *cache = thing;
    free_entries(&cache->entries);
    pthread_mutex_destroy(&cache->lock);
    budget_free(cache->buckets);
    budget_free(cache);
}

void mesh_cache_unref(struct mesh_cache *cache)
{
    if (!cache || atomic_fetch_sub_explicit(&cache->refs, 1, memory_order_acq_rel) > 1)
        return;
    shelf_remove(budget_shelf(cache->budget), &cache->shelved);
    if (!sweeper_takes(cache->budget, cache->count + cache->bytes / BYTES_PER_WEIGHT, destroy, cache, NULL))
        destroy(cache, NULL);
}

/* Gives the caller a reference. */
static bool look_up(struct mesh_cache *cache, struct mesh_key key, struct mesh **mesh)
{
    pthread_mutex_lock(&cache->lock);
    struct entry *entry = cache->count ? *bucket_of(cache, key.place) : NULL;
    while (entry && (entry->key.place != key.place || entry->key.contents != key.contents))
        entry = entry->next;
    if (entry) {
        entry->used = cache->showings;
        list_remove(&entry->link);
        list_insert_before(&cache->entries, &entry->link);
        *mesh = mesh_ref(entry->mesh);
    }
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

static void chain(struct mesh_cache *cache, struct entry *entry)
{
    struct entry **bucket = bucket_of(cache, entry->key.place);
    entry->next = *bucket;
    *bucket = entry;
}

static int make_room(struct mesh_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    const size_t had = cache->bucket_count, wanted = had ? 2 * had : LEAST_BUCKETS;
    const bool full = cache->count >= had;
    pthread_mutex_unlock(&cache->lock);
    if (!full)
        return 0;
    struct entry **spare = budget_zalloc(cache->budget, wanted, sizeof(struct entry *));
    if (!spare)
        return -ENOMEM;
    pthread_mutex_lock(&cache->lock);
    if (cache->bucket_count < wanted) {
        struct entry **old = cache->buckets, *entry;
        cache->buckets = spare;
        cache->bucket_count = wanted;
        spare = old;
        list_each (entry, &cache->entries, link)
            chain(cache, entry);
    }
    pthread_mutex_unlock(&cache->lock);
    budget_free(spare);
    return 0;
}

static size_t bytes_of(const struct mesh *mesh)
{
    size_t bytes = ENTRY_BYTES;
    for (size_t i = 0; mesh && i < mesh->cluster_count; i++)
        bytes += sizeof(float) * mesh->stream_count * mesh->clusters[i].vertex_count +
                 sizeof(uint16_t[3]) * mesh->clusters[i].triangle_count + ENTRY_BYTES;
    return bytes;
}

/* Takes a reference of its own. */
static int keep(struct mesh_cache *cache, struct mesh_key key, struct mesh *mesh)
{
    struct entry *entry = make_room(cache) ? NULL : budget_alloc(cache->budget, sizeof *entry);
    if (!entry)
        return -ENOMEM;
    *entry = (struct entry){.key = key, .mesh = mesh_ref(mesh), .bytes = bytes_of(mesh)};
    struct list dropped;
    list_init(&dropped);
    pthread_mutex_lock(&cache->lock);
    for (struct entry *older = *bucket_of(cache, key.place), *next; older; older = next) {
        next = older->next;
        if (older->key.place == key.place && is_idle(cache, older))
            take_out(cache, older, &dropped);
    }
    entry->used = cache->showings;
    chain(cache, entry);
    list_insert_before(&cache->entries, &entry->link);
    cache->count++;
    cache->bytes += entry->bytes;
    pthread_mutex_unlock(&cache->lock);
    free_entries(&dropped);
    shelf_put(budget_shelf(cache->budget), &cache->shelved);
    return 0;
}

/* Shared by the threads that make one showing's missing meshes; each writes only its own. */
struct making {
    struct mesh_cache *cache;
    const struct mesh_order *order;
    struct mesh **meshes; /* referenced, or NULL */
    uint32_t *missing;
};

static int make_step(void *data, int index, int slot, struct work *work)
{
    const struct making *job = data;
    const struct mesh_order *order = job->order;
    const uint32_t number = job->missing[index];
    const int error = order->make(order->data, number, work, &job->meshes[number]);
    return error ? error : keep(job->cache, order->key(order->data, number), job->meshes[number]);
}

static int gather(struct making *job, struct work *work)
{
    const struct mesh_order *order = job->order;
    int missing = 0, error = 0;
    for (size_t i = 0; i < order->count && !error; i++) {
        if (!look_up(job->cache, order->key(order->data, i), &job->meshes[i]))
            job->missing[missing++] = (uint32_t)i;
        error = (i + 1) % LOOKUPS_PER_YIELD ? 0 : work_yield(work);
    }
    return error || !missing ? error : work_parallel(work, missing, make_step, job);
}

int mesh_cache_show(struct mesh_cache *cache, const struct mesh_order *order, struct showing *showing,
                    const struct material *material)
{
    struct making job = {cache, order,
                         budget_zalloc(showing->budget, order->count + 1, sizeof(struct mesh *)),
                         budget_alloc_array(showing->budget, order->count + 1, sizeof *job.missing)};
    int error = job.meshes && job.missing ? gather(&job, showing->work) : -ENOMEM;
    for (size_t i = 0; job.meshes && i < order->count; i++) {
        if (error)
            mesh_unref(job.meshes[i]);
        else if (job.meshes[i])
            error = showing_add(showing, job.meshes[i], material);
    }
    budget_free(job.meshes);
    budget_free(job.missing);
    drop_oldest(cache, false);
    return error;
}
