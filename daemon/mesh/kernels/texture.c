/*
 * Trilinear filtering in 16-bit lanes. Each lane has its own two levels among the smaller ones, so a vector
 * takes two lookups however much they differ. Level 0 is not stored as pairs, and takes a lookup of its own.
 * Aiming many lookups before loading any lets the loads overlap.
 */
#include "mesh/kernels/texture.h"

/* Enlarged texels are squares. Reduced ones are filtered all the same, since they would sparkle. */
SIMD_INLINE void snap_to_texels(struct probe *probe, const struct image *image)
{
    const float width = (float)image->width, height = (float)image->height;
    vf32 column = vf32_min(vf32_floor(probe->u * (width / PARTS)), vf32_splat(width - 1));
    vf32 row = vf32_min(vf32_floor(probe->v * (height / PARTS)), vf32_splat(height - 1));
    vi32 enlarged = (probe->level < LEVEL_UNIT / 4) & (probe->level >= 0);
    probe->u = vf32_select(enlarged, (column + 0.5F) * PARTS / width, probe->u);
    probe->v = vf32_select(enlarged, (row + 0.5F) * PARTS / height, probe->v);
    probe->level &= ~enlarged;
}

/* In parts from the first texel's centre. Unless it repeats, the texels past the ends get no weight. */
SIMD_INLINE vi32 find_position(vf32 coordinate, vi32 size, bool repeats)
{
    const vf32 length = vf32_from_int(size);
    const vf32 position = vf32_madd(coordinate, length, vf32_splat(-0.5F * PARTS));
    return vf32_round(repeats ? position : vf32_min(vf32_max(position, (vf32){0}), (length - 1) * PARTS));
}

/* Where a probe's first texel is. */
struct corner {
    vi32 column, row;
};

/* Shares a level's weight among the four texels. */
SIMD_INLINE struct corner weigh(struct lookup *lookup, const struct probe *probe, vi32 width, vi32 height,
                                vi16 weight, const bool repeats[2])
{
    const vi32 x = find_position(probe->u, width, repeats[0]),
               y = find_position(probe->v, height, repeats[1]);
    const vi16 right = texels_part(weight, x);
    lookup->shares = texels_shares(y);
    lookup->right = right;
    lookup->left = weight - right;
    return (struct corner){x >> PART_BITS, y >> PART_BITS};
}

SIMD_INLINE void aim_whole(struct lookups *lookups, const struct image *image, const struct probe *probes,
                           const bool repeats[2])
{
    const vi32 width = vi32_splat(image->width), height = vi32_splat(image->height);
    unsigned at_edge = 0;
    for (unsigned left = lookups->whole; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        struct lookup *lookup = &lookups->items[i][0];
        const vi32 level = probes[i].level;
        const vi16 weight = texels_twice((INT16_MAX - level) & (level < LEVEL_UNIT));
        const struct corner at = weigh(lookup, &probes[i], width, height, weight, repeats);
        lookup->corners = vi32_dot16(at.row, width) + at.column;
        if (vi32_signs(at.column | at.row | (width - 2 - at.column) | (height - 2 - at.row))) {
            lookup->corners = vi32_pair16(at.column, at.row);
            at_edge |= 1U << i;
        }
    }
    lookups->at_edge = at_edge;
}

/* One of the smaller levels in each lane, as struct mips has it. */
struct choice {
    vu32 size, origin;
    vi16 weight;
};

SIMD_INLINE void aim_reduced(struct lookup *lookup, const struct probe *probe, const struct choice *level,
                             const bool repeats[2])
{
    const vi32 width = (vi32)(level->size & 0xffff), height = (vi32)(level->size >> 16),
               origin = (vi32)level->origin;
    const struct corner at = weigh(lookup, probe, width, height, level->weight, repeats);
    lookup->corners = vi32_dot16(at.row, width + 2) + (at.column + origin);
}

/* The probes that need no level past 1. */
SIMD_INLINE void aim_once(struct lookups *lookups, const struct mips *mips, const struct probe *probes,
                          const bool repeats[2])
{
    struct choice first = {(vu32){0} + mips->sizes[0], (vu32){0} + mips->origins[0]};
    for (unsigned left = lookups->reduced & ~lookups->twice; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        first.weight = texels_twice(probes[i].level + (probes[i].level == LEVEL_UNIT));
        aim_reduced(&lookups->items[i][1], &probes[i], &first, repeats);
    }
}

SIMD_INLINE void choose_levels(struct choice (*choices)[2], const struct mips *mips,
                               const struct probe *probes, unsigned takers)
{
    for (; takers; takers &= takers - 1) {
        const int i = __builtin_ctz(takers);
        const vi32 past_first = probes[i].level - LEVEL_UNIT,
                   index = vi32_max(past_first, (vi32){0}) >> LEVEL_BITS;
        /* From the first of the two levels; negative toward level 0. */
        const vi16 distance = texels_twice(past_first - (index << LEVEL_BITS)), finer = distance >> 15;
        vu32 sizes[2], origins[2];
        vu32_pick_pairs(sizes, mips->sizes, index);
        vu32_pick_pairs(origins, mips->origins, index);
        choices[i][0] = (struct choice){sizes[0], origins[0], distance ^ finer ^ INT16_MAX};
        choices[i][1] = (struct choice){sizes[1], origins[1], distance & ~finer};
    }
}

SIMD_INLINE void aim_twice(struct lookups *lookups, struct choice (*choices)[2], const struct probe *probes,
                           const bool repeats[2])
{
    for (unsigned left = lookups->twice; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        aim_reduced(&lookups->items[i][1], &probes[i], &choices[i][0], repeats);
        aim_reduced(&lookups->items[i][2], &probes[i], &choices[i][1], repeats);
    }
}

void texture_aim(struct lookups *lookups, const struct map *map, struct probe *probes, int count)
{
    const struct mips *mips = atomic_load_explicit(&map->image->mips, memory_order_acquire);
    for (int i = 0; map->nearest && i < count; i++)
        snap_to_texels(&probes[i], map->image);
    const vi32 last = vi32_splat((mips->count - 1) * LEVEL_UNIT);
    unsigned whole = 0, reduced = 0, twice = 0;
    for (int i = count - 1; i >= 0; i--) {
        const vi32 level = probes[i].level = vi32_min(probes[i].level, last);
        whole = 2 * whole + (vi32_signs(~level & (level - LEVEL_UNIT)) != 0);
        reduced = 2 * reduced + (vi32_signs(level > 0) != 0);
        twice = 2 * twice + (vi32_signs(level > LEVEL_UNIT) != 0);
    }
    lookups->map = map;
    lookups->whole = whole;
    lookups->reduced = reduced;
    lookups->twice = twice;

    const bool repeats[2] = {map->wrap[0] == WRAP_REPEAT, map->wrap[1] == WRAP_REPEAT},
               both[2] = {true, true};
    aim_whole(lookups, map->image, probes, repeats);
    aim_once(lookups, mips, probes, repeats);
    struct choice choices[RUN_LENGTH][2];
    choose_levels(choices, mips, probes, twice);
    if (repeats[0] && repeats[1])
        aim_twice(lookups, choices, probes, both);
    else
        aim_twice(lookups, choices, probes, repeats);
}

static bool sampled_alike(const struct map *a, const struct map *b)
{
    return a->image->width == b->image->width && a->image->height == b->image->height &&
           a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1] && a->nearest == b->nearest;
}

/* Only the largest levels are too large for the cache. The first and the last lane are opposite corners. */
void texture_prefetch(const struct lookups *lookups, const struct map *map)
{
    if (!lookups->whole || !sampled_alike(lookups->map, map))
        return;
    const uint32_t *upper = map->image->pixels, *lower = upper + map->image->width;
    for (unsigned left = lookups->whole & ~lookups->at_edge; left; left &= left - 1) {
        const struct lookup *lookup = lookups->items[__builtin_ctz(left)];
#pragma GCC unroll 2
        for (int lane = 0; lane < SIMD_LANES; lane += SIMD_LANES - 1) {
            __builtin_prefetch(&upper[lookup->corners[lane]]);
            __builtin_prefetch(&lower[lookup->corners[lane]]);
        }
    }
}

/* Each quad is a pixel's two pairs. */
SIMD_INLINE struct blend filter(vf32 quads[4], const struct lookup *lookup)
{
    vf32_transpose(quads);
    return (struct blend){vi16_high(texels_mix(quads[0], lookup->shares), lookup->left) +
                              vi16_high(texels_mix(quads[2], lookup->shares), lookup->right),
                          vi16_high(texels_mix(quads[1], lookup->shares), lookup->left) +
                              vi16_high(texels_mix(quads[3], lookup->shares), lookup->right)};
}

SIMD_INLINE struct blend blend_add(struct blend a, struct blend b)
{
    return (struct blend){a.blue_green + b.blue_green, a.red_alpha + b.red_alpha};
}

SIMD_INLINE struct blend fetch_reduced(const struct lookup *lookup, const struct mip_pair *pairs)
{
    const int32_t *indices = (const int32_t *)&lookup->corners;
    vf32 quads[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        quad loaded[SIMD_QUADS];
        const quad *parts[SIMD_QUADS];
#pragma GCC unroll 2
        for (int part = 0; part < SIMD_QUADS; part++) {
            memcpy(&loaded[part], &pairs[indices[4 * part + i]], sizeof(quad));
            parts[part] = &loaded[part];
        }
        quads[i] = vf32_join(parts);
    }
    return filter(quads, lookup);
}

SIMD_INLINE struct blend fetch_rows(const struct lookup *lookup, const uint32_t *upper, const uint32_t *lower,
                                    const int32_t *indices)
{
    vf32 quads[4];
    texels_pair_up(quads, upper, lower, indices);
    return filter(quads, lookup);
}

/* Collects the texels first, from both sides of the image. */
static struct blend fetch_edge(const struct lookup *lookup, const struct image *image)
{
    uint32_t rows[2][SIMD_LANES][2];
    int32_t indices[SIMD_LANES];
    const int width = image->width, height = image->height;
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        const int x = (int16_t)lookup->corners[lane], y = lookup->corners[lane] >> 16;
        const int left = x < 0 ? width - 1 : x, right = x + 1 < width ? x + 1 : 0;
        const int ys[2] = {y < 0 ? height - 1 : y, y + 1 < height ? y + 1 : 0};
        for (int k = 0; k < 2; k++) {
            rows[k][lane][0] = image->pixels[ys[k] * width + left];
            rows[k][lane][1] = image->pixels[ys[k] * width + right];
        }
        indices[lane] = 2 * lane;
    }
    return fetch_rows(lookup, (const uint32_t *)rows[0], (const uint32_t *)rows[1], indices);
}

void texture_fetch(const struct lookups *lookups, const struct image *image, struct blend *blends)
{
    const struct mip_pair *pairs = atomic_load_explicit(&image->mips, memory_order_acquire)->pairs;
    for (unsigned left = lookups->twice; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        blends[i] = blend_add(fetch_reduced(&lookups->items[i][1], pairs),
                              fetch_reduced(&lookups->items[i][2], pairs));
    }
    for (unsigned left = lookups->reduced & ~lookups->twice; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        blends[i] = fetch_reduced(&lookups->items[i][1], pairs);
    }
    const uint32_t *upper = image->pixels, *lower = upper + image->width;
    const unsigned at_edge = lookups->at_edge, reduced = lookups->reduced;
    for (unsigned left = lookups->whole; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        const struct lookup *lookup = &lookups->items[i][0];
        const struct blend own = at_edge >> i & 1
                                     ? fetch_edge(lookup, image)
                                     : fetch_rows(lookup, upper, lower, (const int32_t *)&lookup->corners);
        blends[i] = reduced >> i & 1 ? blend_add(blends[i], own) : own;
    }
}

void texture_sample(struct lookups *lookups, const struct map *map, const struct footprint *footprints,
                    int count, struct texel *texels)
{
    if (!lookups->map || !sampled_alike(lookups->map, map)) {
        const struct gauge gauge = gauge_of(map);
        struct probe probes[RUN_LENGTH];
        for (int i = 0; i < count; i++)
            probes[i] = texture_probe(&gauge, &footprints[i]);
        texture_aim(lookups, map, probes, count);
    }
    struct blend blends[RUN_LENGTH];
    texture_fetch(lookups, map->image, blends);
    const bool opaque = map->image->opaque;
    for (int i = 0; i < count; i++)
        texels[i] = texel_of(&blends[i], opaque);
}
