/*
 * Blobs on disk, named by their owner and contents, so that what is there already is never written again.
 * One thread at a time may use a store.
 *
 * A save is store_begin, store_keep or store_put for all that is to stay, and store_commit or store_abort.
 * Space is won back by forgetting the blobs of packs that are mostly garbage: the save then puts them anew.
 */
#pragma once

#include "base/stamp.h"
#include "server/checkpoint/directory.h"

struct store;

/* What a save may make a store hold. Past either it fails with -ENOSPC. */
struct store_limits {
    uint64_t bytes;
    size_t blobs; /* each takes memory in the index, however small it is */
};

/* Takes stock of the directory's packs. The directory must outlive the store. */
int store_create(const struct directory *directory, struct store_limits limits, struct store **created);
/* Accepts NULL. */
void store_destroy(struct store *store);

/* Replaces the buffer's contents. 0, -ENOMEM, or -EBADMSG if the blob is missing or damaged. */
int store_get(struct store *store, struct stamp name, struct buffer *bytes);

void store_begin(struct store *store);
/* Keeps a blob that was put before, and all it links to. False if it has to be put again. */
bool store_keep(struct store *store, struct stamp name);
/* `links` are the blobs that this one names, all kept or put since store_begin. */
int store_put(struct store *store, uint32_t uid, const void *bytes, size_t size, const struct stamp *links,
              size_t link_count, struct stamp *name);
/* Replaces the root, and drops all that was not kept or put. After an error, call store_abort. */
int store_commit(struct store *store, const struct buffer *root);
void store_abort(struct store *store);

/*
 * After a failed save, these make room for the next try by removing packs of one user. Until a save succeeds,
 * that user's state on disk is incomplete. Both give false if there was nothing to remove.
 */
bool store_evict(struct store *store, uint32_t uid);
/* Takes what the failed save had little or no use for, from the user who has most of that, but not `spared`.
 */
bool store_evict_unused(struct store *store, uint32_t spared);

/* Whether another save would win back space, although nothing has changed. */
bool store_untidy(const struct store *store);
/* Removes the root and all packs. */
void store_wipe(struct store *store);
