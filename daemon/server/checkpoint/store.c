#include "server/checkpoint/store.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/checkpoint/pack.h"

enum {
    PACK_FULL_BYTES = 1 << 20,
    GARBAGE_ALLOWED_BYTES = 128 << 10, /* in a pack that is being filled */
};

enum blob_trust {
    BLOB_SEEN,    /* a pack claims to have it */
    BLOB_CHECKED, /* it was read back whole */
    BLOB_LINKED,  /* it was put, so its links are known too */
};

struct blob {
    struct stamp name; /* first, as the index's key */
    struct list link;
    struct pack *pack;
    struct extent extent;
    enum blob_trust trust;
    uint64_t kept; /* the last save that wanted it */
    struct stamp *links;
    size_t link_count;
};

struct store {
    const struct directory *directory;
    void *index; /* of blobs, for tsearch */
    struct list packs;
    uint64_t last_number, save;
    struct store_limits limits, held;
    struct pack *writing, *reading; /* either may be NULL, and else has its fd */
    int writing_fd, reading_fd;
    struct buffer scratch;
    struct buffer root; /* as last written; empty if that is not known */
};

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct stamp));
}

static struct blob *find(const struct store *store, struct stamp name)
{
    struct blob **node = tfind(&name, &store->index, compare_names);
    return node ? *node : NULL;
}

static void forget_blob(struct store *store, struct blob *blob)
{
    tdelete(blob, &store->index, compare_names);
    list_remove(&blob->link);
    store->held.blobs--;
    free(blob->links);
    free(blob);
}

/* Of two copies, the later is the one to trust: it may have been written because the first was damaged. */
static struct blob *add_blob(struct store *store, struct pack *pack, struct stamp name, struct extent extent)
{
    struct blob *blob = find(store, name);
    if (blob)
        forget_blob(store, blob);
    if (!(blob = malloc(sizeof *blob)))
        return NULL;
    *blob = (struct blob){.name = name, .pack = pack, .extent = extent};
    if (!tsearch(blob, &store->index, compare_names)) {
        free(blob);
        return NULL;
    }
    list_insert_before(&pack->blobs, &blob->link);
    store->held.blobs++;
    pack->uid = name.uid;
    return blob;
}

static struct pack *add_pack(struct store *store, uint64_t number)
{
    struct pack *pack = calloc(1, sizeof *pack);
    if (!pack)
        return NULL;
    pack->number = store->last_number = number;
    list_init(&pack->blobs);
    list_insert_before(&store->packs, &pack->link);
    return pack;
}

static void stop_writing(struct store *store)
{
    if (store->writing)
        close(store->writing_fd);
    store->writing = NULL;
}

static void stop_filling(struct store *store, struct pack *pack)
{
    pack->filling = false;
    if (pack == store->writing)
        stop_writing(store);
}

static void stop_reading(struct store *store)
{
    if (store->reading)
        close(store->reading_fd);
    store->reading = NULL;
}

static void forget_blobs(struct store *store, struct pack *pack)
{
    struct blob *blob;
    list_each_safe (blob, &pack->blobs, link)
        forget_blob(store, blob);
    stop_filling(store, pack);
}

static void forget_pack(struct store *store, struct pack *pack)
{
    forget_blobs(store, pack);
    if (pack == store->reading)
        stop_reading(store);
    store->held.bytes -= pack->size;
    list_remove(&pack->link);
    free(pack);
}

static void remove_pack(struct store *store, struct pack *pack)
{
    pack_remove(store->directory, pack->number);
    forget_pack(store, pack);
}

static int scan_pack(void *data, uint64_t number)
{
    struct store *store = data;
    struct pack *pack = add_pack(store, number);
    if (!pack)
        return -ENOMEM;
    pack->size = pack->live = pack_size(store->directory, number);
    store->held.bytes += pack->size;
    pack->needed = true;
    int fd = pack_open(store->directory, number, O_RDONLY), error = 0;
    if (fd < 0)
        return 0;
    struct stamp name;
    for (struct extent at = {0}; !error && pack_find(fd, at.offset + at.size, pack->size, &name, &at);)
        error = add_blob(store, pack, name, at) ? 0 : -ENOMEM;
    close(fd);
    return error;
}

int store_create(const struct directory *directory, struct store_limits limits, struct store **created)
{
    struct store *store = calloc(1, sizeof *store);
    if (!store)
        return -ENOMEM;
    store->directory = directory;
    store->limits = limits;
    list_init(&store->packs);
    int error = packs_list(directory, scan_pack, store);
    if (error)
        store_destroy(store);
    else
        *created = store;
    return error;
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    struct pack *pack;
    list_each_safe (pack, &store->packs, link)
        forget_pack(store, pack);
    buffer_finish(&store->scratch);
    buffer_finish(&store->root);
    free(store);
}

int store_get(struct store *store, struct stamp name, struct buffer *bytes)
{
    struct blob *blob = find(store, name);
    if (!blob)
        return -EBADMSG;
    if (store->reading != blob->pack) {
        stop_reading(store);
        if ((store->reading_fd = pack_open(store->directory, blob->pack->number, O_RDONLY)) < 0)
            return -EBADMSG;
        store->reading = blob->pack;
    }
    int error = pack_read(store->reading_fd, blob->extent, name, bytes, &store->scratch);
    if (!error && blob->trust == BLOB_SEEN)
        blob->trust = BLOB_CHECKED;
    return error;
}

static bool wasteful(const struct pack *pack)
{
    return pack->size > 2 * pack->live + (pack->filling ? GARBAGE_ALLOWED_BYTES : 0);
}

bool store_untidy(const struct store *store)
{
    const struct pack *pack;
    list_each (pack, &store->packs, link)
        if (wasteful(pack))
            return true;
    return false;
}

void store_begin(struct store *store)
{
    stop_reading(store);
    store->save++;
    struct pack *pack;
    list_each (pack, &store->packs, link)
        if (wasteful(pack) || pack_size(store->directory, pack->number) != pack->size)
            forget_blobs(store, pack);
}

bool store_keep(struct store *store, struct stamp name)
{
    struct blob *blob = find(store, name);
    if (!blob || blob->trust != BLOB_LINKED)
        return false;
    for (size_t i = 0; blob->kept != store->save && i < blob->link_count; i++)
        if (!store_keep(store, blob->links[i]))
            return false;
    blob->kept = store->save;
    return true;
}

static int start_pack(struct store *store, uint32_t uid)
{
    struct pack *pack = add_pack(store, store->last_number + 1);
    if (!pack)
        return -ENOMEM;
    pack->uid = uid;
    if ((store->writing_fd = pack_create(store->directory, pack->number)) < 0)
        return store->writing_fd;
    pack->filling = true;
    store->writing = pack;
    return 0;
}

/* Users share no pack, so that the room which one has taken can be had back without harm to the others. */
static int write_for(struct store *store, uint32_t uid)
{
    if (store->writing && store->writing->uid == uid)
        return 0;
    stop_writing(store);
    struct pack *pack;
    list_each (pack, &store->packs, link) {
        if (!pack->filling || pack->uid != uid)
            continue;
        if ((store->writing_fd = pack_open(store->directory, pack->number, O_WRONLY)) < 0)
            return store->writing_fd;
        store->writing = pack;
        return 0;
    }
    return start_pack(store, uid);
}

static int append(struct store *store, struct stamp name, const void *bytes, size_t size, struct blob **blob)
{
    if (store->held.bytes >= store->limits.bytes || store->held.blobs >= store->limits.blobs)
        return -ENOSPC;
    int error = write_for(store, name.uid);
    if (error)
        return error;
    struct pack *pack = store->writing;
    struct extent extent = {.offset = pack->size};
    if ((error = pack_write(store->writing_fd, &extent, name, bytes, size, &store->scratch)))
        return error;
    pack->size += extent.size;
    store->held.bytes += extent.size;
    if (pack->size >= PACK_FULL_BYTES)
        stop_filling(store, pack);
    *blob = add_blob(store, pack, name, extent);
    return *blob ? 0 : -ENOMEM;
}

int store_put(struct store *store, uint32_t uid, const void *bytes, size_t size, const struct stamp *links,
              size_t link_count, struct stamp *name)
{
    struct stamp made = blob_name(uid, bytes, size);
    struct blob *blob = find(store, made);
    int error = blob && blob->trust != BLOB_SEEN ? 0 : append(store, made, bytes, size, &blob);
    if (error)
        return error;
    if (link_count && !blob->links) {
        if (!(blob->links = calloc(link_count, sizeof *links)))
            return -ENOMEM;
        memcpy(blob->links, links, link_count * sizeof *links);
        blob->link_count = link_count;
    }
    blob->trust = BLOB_LINKED;
    blob->kept = store->save;
    *name = made;
    return 0;
}

static void sweep(struct store *store, struct pack *pack)
{
    pack->live = 0;
    pack->needed = true;
    struct blob *blob;
    list_each_safe (blob, &pack->blobs, link) {
        if (blob->kept == store->save)
            pack->live += blob->extent.size;
        else
            forget_blob(store, blob);
    }
    if (!pack->live)
        remove_pack(store, pack);
}

int store_commit(struct store *store, const struct buffer *root)
{
    if (!root->length || root->length != store->root.length ||
        memcmp(root->data, store->root.data, root->length) != 0) {
        buffer_finish(&store->root);
        int error = directory_write_root(store->directory, root);
        if (error)
            return error;
        buffer_append(&store->root, root->data, root->length);
    }
    struct pack *pack;
    list_each_safe (pack, &store->packs, link)
        sweep(store, pack);
    return 0;
}

void store_abort(struct store *store)
{
    struct pack *pack;
    list_each_safe (pack, &store->packs, link) {
        /* A write may have broken off in it. */
        if (pack == store->writing)
            stop_filling(store, pack);
        if (!pack->needed)
            remove_pack(store, pack);
    }
}

static bool is_unused(const struct store *store, const struct pack *pack)
{
    uint64_t used = 0;
    const struct blob *blob;
    list_each (blob, &pack->blobs, link)
        used += blob->kept == store->save ? blob->extent.size : 0;
    return !used || pack->size > 2 * used + GARBAGE_ALLOWED_BYTES;
}

static bool evict(struct store *store, uint32_t uid, bool only_unused)
{
    bool any = false;
    struct pack *pack;
    list_each_safe (pack, &store->packs, link) {
        if (pack->uid == uid && (!only_unused || is_unused(store, pack))) {
            remove_pack(store, pack);
            any = true;
        }
    }
    return any;
}

bool store_evict(struct store *store, uint32_t uid)
{
    return evict(store, uid, false);
}

/* Gives the unused bytes of the pack's user, or 0 unless it is the first pack of that user. */
static uint64_t unused_from(const struct store *store, const struct pack *first)
{
    uint64_t bytes = 0;
    bool reached = false;
    const struct pack *pack;
    list_each (pack, &store->packs, link) {
        reached |= pack == first;
        if (pack->uid == first->uid && !reached)
            return 0;
        if (pack->uid == first->uid && is_unused(store, pack))
            bytes += pack->size;
    }
    return bytes;
}

bool store_evict_unused(struct store *store, uint32_t spared)
{
    uint64_t most = 0;
    uint32_t chosen = 0;
    const struct pack *pack;
    list_each (pack, &store->packs, link) {
        uint64_t bytes = pack->uid == spared ? 0 : unused_from(store, pack);
        if (bytes > most) {
            most = bytes;
            chosen = pack->uid;
        }
    }
    return most && evict(store, chosen, true);
}

void store_wipe(struct store *store)
{
    directory_remove_root(store->directory);
    buffer_finish(&store->root);
    struct pack *pack;
    list_each_safe (pack, &store->packs, link)
        remove_pack(store, pack);
}
