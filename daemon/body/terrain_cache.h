/* The meshes of a terrain's last picture, and a few of those before. Any number of workers may use it. */
#pragma once

#include "body/terrain_mesh.h"
#include "model/body.h"

struct terrain_cache {
    pthread_mutex_t lock; /* guards the pointer alone, since the shelf's lock is taken before it */
    struct terrain_stock *stock;
    struct shelved shelved;
};

void terrain_cache_init(struct terrain_cache *cache, const struct budget *budget);
void terrain_cache_finish(struct terrain_cache *cache);

/* Makes the meshes that it lacks, and shows them all. 0, -ENOMEM or the error of work_yield. */
int terrain_cache_show(struct terrain_cache *cache, const struct terrain_shape *shape,
                       const struct terrain_piece *pieces, size_t count, struct showing *showing,
                       const struct material *material);
