/*
 * The meshes that a body has shown, for its next pictures. Any thread may use it. It is emptied when memory
 * is short.
 */
#pragma once

#include "model/body.h"

struct mesh_cache;

/* A mesh takes the place of an idle one with other contents. */
struct mesh_key {
    uint64_t place, contents;
};

/* The meshes of one showing. */
struct mesh_order {
    size_t count;
    struct mesh_key (*key)(const void *data, size_t index);
    /* On any thread. It may give NULL for nothing to show. 0, -ENOMEM or the error of work_yield. */
    int (*make)(const void *data, size_t index, struct work *work, struct mesh **mesh);
    const void *data;
};

/*
 * A mesh is idle if the last picture didn't use it. Those are kept while they are no more than `spares`, or
 * the whole cache has no more than `spare_bytes`. NULL if memory is refused.
 */
struct mesh_cache *mesh_cache_create(struct budget *budget, size_t spares, size_t spare_bytes);

/* Each body holds one reference, and their number tells how many showings a picture may have. */
struct mesh_cache *mesh_cache_ref(struct mesh_cache *cache);
/* Accepts NULL. */
void mesh_cache_unref(struct mesh_cache *cache);

/* Makes the meshes that it lacks, and shows them all. 0, -ENOMEM or the error of work_yield. */
int mesh_cache_show(struct mesh_cache *cache, const struct mesh_order *order, struct showing *showing,
                    const struct material *material);
