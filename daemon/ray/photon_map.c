#include "ray/photon_map.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "mesh/slices.h"

enum {
    OVERLAP = 16, /* discs over each point, before they shrink */
    LEVEL_OF_ONE = 34,
    CENSUS_LEVELS = 2, /* neighbours are counted in cells that are so many levels coarser */
    MOST_READ = 64,    /* of one bucket; a larger one is sampled */
};

static const double least_radius = 0x1p-34, most_radius = 0x1p26;

/* Keeps its power. A disc is wider than the rounding of its position, which also bounds its cell's number. */
static void resize(struct photon *photon, double radius)
{
    double finest = fmax(vector_span(vector_of_floats(photon->position)) * 0x1p-20, least_radius);
    radius = fmin(fmax(radius, finest), most_radius);
    double ratio = photon->radius / radius;
    for (int k = 0; k < 3; k++)
        photon->light[k] *= (float)(ratio * ratio);
    photon->radius = (float)radius;
    photon->level = (uint8_t)(ilogbf(photon->radius) + 1 + LEVEL_OF_ONE);
}

struct photon photon_of(struct vector position, struct vector normal, struct vector power, double spacing)
{
    double radius = fmax(spacing * sqrt(OVERLAP / M_PI), least_radius);
    struct vector light = vector_scale(power, 1 / (radius * radius));
    if (!(vector_span(position) < 0x1p40 && radius < 0x1p40 && vector_span(light) < 1e24 &&
          vector_span(normal) < 2))
        return (struct photon){0};
    struct photon photon = {
        .radius = (float)radius,
        .normal = {(int8_t)(normal.x * 127), (int8_t)(normal.y * 127), (int8_t)(normal.z * 127)}};
    vector_to_floats(position, photon.position);
    vector_to_floats(light, photon.light);
    resize(&photon, radius);
    return photon;
}

int photon_map_init(struct photon_map *map, size_t capacity, struct budget *budget)
{
    *map = (struct photon_map){.bucket_count = 16};
    while (map->bucket_count < capacity)
        map->bucket_count *= 2;
    map->photons = budget_alloc_array(budget, capacity, sizeof *map->photons);
    map->starts = budget_alloc_array(budget, map->bucket_count + 1, sizeof *map->starts);
    return map->photons && map->starts ? 0 : -ENOMEM;
}

void photon_map_finish(struct photon_map *map)
{
    budget_free(map->photons);
    budget_free(map->starts);
}

struct cell {
    int64_t x, y, z;
};

static inline double cells_per_unit(int level)
{
    return 0x1p-1 * (double)(UINT64_C(1) << LEVEL_OF_ONE) / (double)(UINT64_C(1) << level);
}

static inline struct cell cell_at(struct vector position, double per_unit, double offset)
{
    /* Truncation is the floor once they are positive. */
    offset += 0x1p30;
    return (struct cell){(int64_t)(position.x * per_unit + offset), (int64_t)(position.y * per_unit + offset),
                         (int64_t)(position.z * per_unit + offset)};
}

/* The eight cells around a corner never share a bucket, and neighbours along x lie side by side. */
static inline uint32_t bucket_of(const struct photon_map *map, struct cell cell, int level)
{
    uint64_t row = ((uint64_t)cell.y * 0x9e3779b1 + (uint64_t)cell.z) * PHOTON_LEVELS + (uint64_t)level;
    uint32_t quarter = map->bucket_count / 4;
    return (uint32_t)((dice_mix(row) + (uint64_t)cell.x) & (quarter - 1)) +
           quarter * (uint32_t)((cell.y & 1) * 2 + (cell.z & 1));
}

static inline uint32_t home_of(const struct photon_map *map, const struct photon *photon)
{
    return bucket_of(map, cell_at(vector_of_floats(photon->position), cells_per_unit(photon->level), 0),
                     photon->level);
}

/* Lenses and curved mirrors crowd photons or thin them out. The grid is shifted so that it never shows. */
static int size_by_neighbours(struct photon_map *map, struct photon *landed, size_t count,
                              struct photon_sizing sizing, double shift, struct work *work)
{
    uint32_t *census = map->starts;
    memset(census, 0, map->bucket_count * sizeof *census);
    int error = 0;
    for (size_t i = 0; i < 2 * count && !error; i++) {
        bool counting = i < count;
        struct photon *photon = &landed[counting ? i : i - count];
        double per_unit = cells_per_unit(photon->level + CENSUS_LEVELS);
        struct cell cell = cell_at(vector_of_floats(photon->position), per_unit, shift);
        uint32_t *neighbours = &census[bucket_of(map, cell, photon->level)];
        if (counting) {
            ++*neighbours;
        } else {
            /* A plane's cut through a cube has two thirds of the area of a side, on average. */
            double factor = sqrt(OVERLAP / M_PI * 2 / 3 / *neighbours) / (per_unit * photon->radius);
            /* A thin caustic is dim, and its noise with it, so half of the way is enough. */
            factor = factor > 1 ? sqrt(factor) : factor;
            resize(photon, photon->radius * fmin(fmax(factor, sizing.least), sizing.most) * sizing.shrink);
        }
        error = slice_yield(work, i);
    }
    return error;
}

static void enclose(struct photon_map *map, const struct photon *photon)
{
    bool first = !(map->levels >> photon->level & 1);
    map->levels |= UINT64_C(1) << photon->level;
    float *low = map->boxes[photon->level].low, *high = map->boxes[photon->level].high;
    for (int k = 0; k < 3; k++) {
        if (first || photon->position[k] - photon->radius < low[k])
            low[k] = photon->position[k] - photon->radius;
        if (first || photon->position[k] + photon->radius > high[k])
            high[k] = photon->position[k] + photon->radius;
    }
}

static int sort(struct photon_map *map, const struct photon *landed, size_t count, struct work *work)
{
    memset(map->starts, 0, (map->bucket_count + 1) * sizeof *map->starts);
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        map->starts[home_of(map, &landed[i])]++;
        error = slice_yield(work, i);
    }
    for (uint32_t i = 0; i < map->bucket_count; i++)
        map->starts[i + 1] += map->starts[i];
    for (size_t i = 0; i < count && !error; i++) {
        map->photons[--map->starts[home_of(map, &landed[i])]] = landed[i];
        enclose(map, &landed[i]);
        error = slice_yield(work, i);
    }
    return error;
}

int photon_map_fill(struct photon_map *map, struct photon *landed, size_t count, struct photon_sizing sizing,
                    struct dice *dice, struct work *work)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (landed[i].radius > 0)
            landed[kept++] = landed[i];
    map->levels = 0;
    int error = size_by_neighbours(map, landed, kept, sizing, dice_roll(dice), work);
    return error ? error : sort(map, landed, kept, work);
}

struct query {
    float position[3], normal[3];
    float sum[3];
    uint32_t luck;
};

static inline void read_bucket(const struct photon_map *map, uint32_t bucket, int level, struct query *query)
{
    uint32_t i = map->starts[bucket], end = map->starts[bucket + 1], stride = 1;
    if (end - i > MOST_READ) {
        stride = (end - i + MOST_READ - 1) / MOST_READ;
        i += query->luck % stride;
    }
    const float *at = query->position, *normal = query->normal;
    float sum[3] = {0};
    for (; i < end; i += stride) {
        const struct photon *photon = &map->photons[i];
        float x = photon->position[0] - at[0], y = photon->position[1] - at[1],
              z = photon->position[2] - at[2];
        float distance2 = x * x + y * y + z * z, radius2 = photon->radius * photon->radius;
        /* Only what has landed on this surface: not round a corner, behind it or on a shelf above it. */
        float height = x * normal[0] + y * normal[1] + z * normal[2];
        float facing = (float)photon->normal[0] * normal[0] + (float)photon->normal[1] * normal[1] +
                       (float)photon->normal[2] * normal[2];
        /* No branch could be predicted. */
        uint32_t counts = (distance2 < radius2) & (photon->level == level) & (facing > 64) &
                          (9 * height * height < radius2);
        float weight = (float)(int)(counts * stride) * (radius2 - distance2) / radius2;
        sum[0] += weight * photon->light[0];
        sum[1] += weight * photon->light[1];
        sum[2] += weight * photon->light[2];
    }
    for (int k = 0; k < 3; k++)
        query->sum[k] += sum[k];
}

struct vector photon_map_light(const struct photon_map *map, struct vector position, struct vector normal,
                               struct dice *dice)
{
    if (!map->levels || !(vector_span(position) < 0x1p41))
        return (struct vector){0};
    struct query query = {.luck = (uint32_t)(dice_roll(dice) * 0x1p32)};
    vector_to_floats(position, query.position);
    vector_to_floats(normal, query.normal);
    for (uint64_t levels = map->levels; levels; levels &= levels - 1) {
        int level = __builtin_ctzll(levels);
        bool within = true;
        for (int k = 0; k < 3; k++)
            within &= query.position[k] >= map->boxes[level].low[k] &&
                      query.position[k] <= map->boxes[level].high[k];
        if (!within)
            continue;
        struct cell first = cell_at(position, cells_per_unit(level), -0.5);
        for (int i = 0; i < 8; i++) {
            struct cell cell = {first.x + (i & 1), first.y + (i >> 1 & 1), first.z + (i >> 2)};
            read_bucket(map, bucket_of(map, cell, level), level, &query);
        }
    }
    return vector_scale(vector_of_floats(query.sum), PHOTON_PEAK);
}
