/*
 * The meshes of chunks, shared by all versions and copies of a volume. They are known by their contents, so
 * an edit need tell it nothing. Any thread may use it. It is emptied when memory is short.
 */
#pragma once

#include "mesh/mesh.h"

struct voxel_cache;

struct voxel_key {
    uint64_t place, contents;
};

/* NULL if memory is refused. */
struct voxel_cache *voxel_cache_create(struct budget *budget);
/* Each body holds one reference, and their number tells how many showings a picture may have. */
struct voxel_cache *voxel_cache_ref(struct voxel_cache *cache);
/* Accepts NULL. */
void voxel_cache_unref(struct voxel_cache *cache);

/* Gives the caller a reference. The mesh of a chunk without faces is NULL. */
bool voxel_cache_get(struct voxel_cache *cache, struct voxel_key key, struct mesh **mesh);
/* Takes a reference of its own. 0 or -ENOMEM. */
int voxel_cache_put(struct voxel_cache *cache, struct voxel_key key, struct mesh *mesh);
/* Ends a showing, and drops what there is too much of. */
void voxel_cache_trim(struct voxel_cache *cache);
