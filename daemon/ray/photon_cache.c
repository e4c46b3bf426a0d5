#include "ray/photon_cache.h"

#include <errno.h>
#include <string.h>

#include "mesh/slices.h"

enum { BATCH = 128 };

int photon_cache_init(struct photon_cache *cache, const struct photon_map *map, struct budget *budget)
{
    *cache =
        (struct photon_cache){.map = map, .count = map->bucket_count < BATCH ? BATCH : map->bucket_count};
    cache->readings = budget_alloc_array(budget, cache->count, sizeof *cache->readings);
    return cache->readings ? 0 : -ENOMEM;
}

void photon_cache_finish(struct photon_cache *cache)
{
    budget_free(cache->readings);
}

static struct vector normal_of(const struct photon *photon)
{
    return vector_scale((struct vector){photon->normal[0], photon->normal[1], photon->normal[2]}, 1.0 / 127);
}

/* Walls that meet in a cell have a reading each. NULL if the cell is too far away to have a number. */
static struct photon *slot_of(const struct photon_cache *cache, struct vector position, struct vector normal)
{
    struct vector cell = vector_scale(position, cache->per_unit);
    if (!(vector_span(cell) < 0x1p29))
        return NULL;
    double offset = 0x1p30 + cache->shift;
    uint64_t key = (uint64_t)(int64_t)(cell.x + offset) + (uint64_t)(int64_t)(cell.y + offset) * 0x9e3779b1 +
                   (uint64_t)(int64_t)(cell.z + offset) * 0x632be59bd9b4e019;
    int side = (int)(normal.x + 1.5) * 9 + (int)(normal.y + 1.5) * 3 + (int)(normal.z + 1.5);
    return &cache->readings[dice_mix(key * 27 + (uint64_t)side) & (cache->count - 1)];
}

static int read_batch(void *data, int index, int slot, struct work *work)
{
    const struct photon_cache *cache = data;
    struct dice dice = dice_for((uint32_t)(cache->shift * 0x1p32), (uint32_t)index);
    for (int i = index * BATCH; i < (index + 1) * BATCH; i++) {
        struct photon *reading = &cache->readings[i];
        if (!(reading->radius > 0))
            continue;
        struct vector light =
            photon_map_light(cache->map, vector_of_floats(reading->position), normal_of(reading), &dice);
        /*
         * Its own disc counts as it does over the cell, where squared distances average a third, not in full.
         */
        double cells = reading->radius * cache->per_unit, excess = fmin(1 / (3 * cells * cells), 1);
        vector_to_floats(vector_step(light, vector_of_floats(reading->light), -excess * PHOTON_PEAK),
                         reading->light);
    }
    return 0;
}

int photon_cache_fill(struct photon_cache *cache, double cell_size, struct dice *dice, struct work *work)
{
    const struct photon_map *map = cache->map;
    cache->per_unit = 1 / cell_size;
    cache->shift = dice_roll(dice);
    memset(cache->readings, 0, cache->count * sizeof *cache->readings);
    int error = 0;
    for (uint32_t i = 0; i < map->starts[map->bucket_count] && !error; i++) {
        const struct photon *photon = &map->photons[i];
        struct photon *reading = slot_of(cache, vector_of_floats(photon->position), normal_of(photon));
        if (reading)
            *reading = *photon;
        error = slice_yield(work, i);
    }
    return error ? error : work_parallel(work, (int)(cache->count / BATCH), read_batch, cache);
}

struct vector photon_cache_light(const struct photon_cache *cache, struct vector position,
                                 struct vector normal, struct dice *dice)
{
    const struct photon *reading = cache->count ? slot_of(cache, position, normal) : NULL;
    if (reading && reading->radius > 0) {
        struct vector apart =
            vector_scale(vector_sub(vector_of_floats(reading->position), position), cache->per_unit);
        if (vector_dot(apart, apart) < 3 && fabs(vector_dot(apart, normal)) < 0.3 &&
            vector_dot(normal_of(reading), normal) > 0.8)
            return vector_of_floats(reading->light);
    }
    return cache->count ? photon_map_light(cache->map, position, normal, dice) : (struct vector){0};
}
