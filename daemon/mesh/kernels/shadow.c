/*
 * Percentage-closer filtering with a box 2 * radius + 1 texels wide, in which a texel counts by the area that
 * the box covers. A run goes through short loops, each of which keeps only the vectors that it cannot settle:
 * the map's outline, its cells' levels, their planes, and the filter.
 */
#include "mesh/kernels/shadow.h"

#include <string.h>

#include "mesh/kernels/simd_texel.h"
#include "mesh/shadows.h"

/* In texels of depth. They protect surfaces whose two sides are too close for the midpoint to part them. */
#define FIXED_BIAS 0.5F
#define SLOPE_BIAS 0.125F
#define CONTACT_GAIN 1.5F
/* The cosine below which a surface counts as no steeper. */
#define LEAST_FACING 0.01F

enum { CELL_HIGH, CELL_LOW, CELL_BASE, CELL_SLOPES, CELL_WORDS };
_Static_assert(sizeof(struct depth_cell) == sizeof(quad), "a cell is loaded as a quad");
_Static_assert(2 * SHADOW_RADIUS_LIMIT + 2 <= DEPTH_CELL, "a cell must bound any filter that starts in it");

/* A vector of receivers in a map. Index 0 is x, and 1 is y. */
struct footprint {
    vi32 open;             /* the lanes that are not settled */
    vf32 corner[2];        /* of the box, in texels */
    vf32 depth;            /* at the box's centre */
    vf32 toward;           /* the cosine between the normal and the light's rays, times the map's scale */
    vf32 cell[CELL_WORDS]; /* the fields of struct depth_cell */
    vf32 slope[2];         /* of the receiver's depth, per texel */
    uint32_t cells[SIMD_LANES];
    struct surface *surface;
};

/* One run's visit to one map. */
struct lookup {
    const struct cascade *cascade;
    float width; /* of the box */
    int span;    /* the texels that are read in each row: 4 or 8 */
};

SIMD_INLINE vf32 dot_row(const float row[4], const struct triple *v)
{
    return triple_dot(triple_splat(row), *v);
}

SIMD_INLINE vf32 place_row(const float row[4], const struct triple *v)
{
    vf32 sum = vf32_madd(vf32_splat(row[0]), v->x, vf32_splat(row[3]));
    return vf32_madd(vf32_splat(row[2]), v->z, vf32_madd(vf32_splat(row[1]), v->y, sum));
}

SIMD_INLINE vf32 keep(vi32 mask, vf32 value)
{
    return (vf32)(mask & (vi32)value);
}

SIMD_INLINE vi32 whole(vf32 value)
{
    return __builtin_convertvector(value, vi32);
}

/* A texel's side, as a depth. */
SIMD_INLINE vf32 texel_at(const struct cascade *cascade, vf32 depth, bool perspective)
{
    return perspective ? depth * cascade->texel : vf32_splat(cascade->texel);
}

/* Darkens what faces away, and places the rest in the map. */
SIMD_INLINE void project(const struct lookup *lookup, struct surface *surfaces, int count,
                         struct footprint *footprints, bool perspective)
{
    const struct cascade *map = lookup->cascade;
    const float middle[2] = {((float)map->width - lookup->width) / 2,
                             ((float)map->height - lookup->width) / 2};
    for (int i = 0; i < count; i++) {
        struct surface *s = &surfaces[i];
        struct footprint *at = &footprints[i];
        const vf32 x = place_row(map->to_map[0], &s->position), y = place_row(map->to_map[1], &s->position);
        const vf32 z = place_row(map->to_map[2], &s->position);
        vf32 depth = -z, toward = dot_row(map->to_map[2], &s->normal), scale = vf32_splat(map->focal);
        vi32 open = (s->position.z >= map->begin) & (s->position.z < map->end);
        if (perspective) {
            depth = 1 / z;
            toward +=
                (dot_row(map->to_map[0], &s->normal) * x + dot_row(map->to_map[1], &s->normal) * y) * depth;
            scale *= depth;
        }
        const vf32 reach = keep(~(open & (toward >= 0)), s->reach);
        s->reach = reach;
        at->open = open & (reach > 0) & (z > 0);
        at->corner[0] = vf32_madd(x, scale, vf32_splat(middle[0]));
        at->corner[1] = vf32_madd(y, scale, vf32_splat(middle[1]));
        at->depth = depth;
        at->toward = toward;
    }
}

/*
 * Lists the vectors that lie in the map. Here and below a branch drops the others: neighbours mostly agree,
 * and stores to a computed place in the list would hold up the loads that follow.
 */
SIMD_INLINE int find_cells(const struct lookup *lookup, struct surface *surfaces, int count,
                           struct footprint *footprints, struct footprint **list)
{
    const struct cascade *map = lookup->cascade;
    const float right = (float)(map->width - lookup->span), bottom = (float)(map->height - lookup->span);
    const vi32 strides = vi32_splat(CELL_WORDS | CELL_WORDS * map->depths.cell_columns << 16);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct footprint *at = &footprints[i];
        const vf32 x = at->corner[0], y = at->corner[1];
        const vi32 open = at->open & (x >= 0) & (x < right) & (y >= 0) & (y < bottom);
        if (!vi32_signs(open))
            continue;
        const vu32 column = (vu32)whole(keep(open, x)) / DEPTH_CELL,
                   row = (vu32)whole(keep(open, y)) / DEPTH_CELL;
        vu32_store(at->cells, (vu32)vi32_dot16((vi32)(column | row << 16), strides));
        at->open = open;
        __builtin_prefetch((const uint32_t *)map->depths.cells + at->cells[0]);
        at->surface = &surfaces[i];
        list[kept++] = at;
    }
    return kept;
}

/* Keeps the vectors whose cells hold anything. */
SIMD_INLINE int read_cells(const struct lookup *lookup, struct footprint **list, int count)
{
    const float *words = (const float *)lookup->cascade->depths.cells;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct footprint *at = list[i];
        vf32 cell[CELL_WORDS];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            cell[k] = vf32_join((const quad *[]){(const quad *)&words[at->cells[k]],
                                                 (const quad *)&words[at->cells[SIMD_LANES - 4 + k]]});
        vf32_transpose(cell);
        if (!vi32_signs(at->open & (cell[CELL_HIGH] > -INFINITY)))
            continue;
#pragma GCC unroll 4
        for (int k = 0; k < CELL_WORDS; k++)
            at->cell[k] = cell[k];
        list[kept++] = at;
    }
    return kept;
}

/* Settles the lanes that are in front of their whole cell or behind it, and keeps the vectors with others. */
SIMD_INLINE int compare_cells(const struct lookup *lookup, struct footprint **list, int count,
                              bool perspective)
{
    const struct cascade *map = lookup->cascade;
    const float radius = lookup->width / 2 + 0.5F, least = LEAST_FACING * map->scale;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct footprint *at = list[i];
        struct surface *s = at->surface;
        const vf32 texel = texel_at(map, at->depth, perspective);
        const vf32 steepness = texel / vf32_min(at->toward, vf32_splat(-least));
        const vf32 per_x = dot_row(map->to_map[0], &s->normal) * steepness;
        const vf32 per_y = dot_row(map->to_map[1], &s->normal) * steepness;
        const vf32 tilt = vf32_abs(per_x) + vf32_abs(per_y), swing = tilt * radius;
        const vf32 depth = vf32_madd(tilt, vf32_splat(SLOPE_BIAS), at->depth + FIXED_BIAS * texel);
        const vi32 buried = at->open & (depth + swing < at->cell[CELL_LOW]);
        const vi32 open = at->open & ~buried & (depth - swing < at->cell[CELL_HIGH]);
        s->reach = keep(~buried, s->reach);
        if (!vi32_signs(open))
            continue;
        at->open = open;
        at->depth = depth;
        at->slope[0] = per_x;
        at->slope[1] = per_y;
        list[kept++] = at;
    }
    return kept;
}

/* Settles the lanes whose own plane is in front of their cell's all over the box, as on any lit slope. */
SIMD_INLINE int compare_planes(const struct lookup *lookup, struct footprint **list, int count)
{
    /* A little more than the furthest texel's distance, to outweigh the rounding of a steep plane. */
    const float radius = lookup->width / 2 + 0.51F, shift = (lookup->width - DEPTH_CELL) / 2;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct footprint *at = list[i];
        const vu32 both = (vu32)at->cell[CELL_SLOPES];
        const vf32 slopes[2] = {(vf32)(both << 16), (vf32)(both & 0xffff0000)};
        vf32 bound = at->cell[CELL_BASE];
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            const vf32 offset = vf32_madd(vf32_fraction(at->corner[k] * (1.0F / DEPTH_CELL)),
                                          vf32_splat(DEPTH_CELL), vf32_splat(shift));
            bound += vf32_madd(slopes[k], offset, vf32_abs(slopes[k] - at->slope[k]) * radius);
        }
        at->open &= ~(bound < at->depth);
        if (vi32_signs(at->open))
            list[kept++] = at;
    }
    return kept;
}

/* A map is too large for the cache. The first and the last lane lie at opposite corners of a block. */
SIMD_INLINE void fetch_ahead(const struct depth_map *map, const struct footprint *at)
{
    const vi32 x = whole(at->corner[0]), y = whole(at->corner[1]);
#pragma GCC unroll 2
    for (int lane = 0; lane < SIMD_LANES; lane += SIMD_LANES - 1)
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++)
            __builtin_prefetch(&map->rows[y[lane] + row][x[lane] + 2]);
}

SIMD_INLINE vf32 coverage(vf32 start, float width, int texel)
{
    if (!texel)
        return 1 - start;
    if ((float)texel + 1 <= width)
        return vf32_splat(1);
    return (float)texel == width ? start : vf32_clamp(start + (width - (float)texel), 0, 1);
}

/*
 * How much nearer to the light the receiver's plane is at a texel. Away from the light the plane is followed
 * only in part, since it may run behind a wall that the receiver is in front of.
 */
SIMD_INLINE vf32 rise(vf32 slope, vf32 start, float width, int texel)
{
    vf32 full = slope * ((float)texel + 0.5F - width / 2 - start);
    return vf32_max(full, full * 0.375F);
}

/* Each lane loads four texels of a row at once. */
SIMD_INLINE void load_row(vf32 texels[4], float *const *rows, const uint32_t *x, const uint32_t *y)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        quad loaded[SIMD_QUADS];
        const quad *parts[SIMD_QUADS];
#pragma GCC unroll 2
        for (int part = 0; part < SIMD_QUADS; part++) {
            memcpy(&loaded[part], &rows[y[4 * part + i]][x[4 * part + i]], sizeof(quad));
            parts[part] = &loaded[part];
        }
        texels[i] = vf32_join(parts);
    }
    vf32_transpose(texels);
}

/*
 * The share of the box that is in shadow. At the foot of a thin wall half of the box lies on its lit side, so
 * casters that are closer than `contact` count for more.
 */
SIMD_INLINE vf32 filter(const struct depth_map *map, const struct footprint *at, vf32 contact, float width,
                        int columns, int rows)
{
    const vi32 first[2] = {whole(at->corner[0]), whole(at->corner[1])};
    const vf32 start[2] = {at->corner[0] - vf32_from_int(first[0]), at->corner[1] - vf32_from_int(first[1])};
    uint32_t x[SIMD_LANES], y[SIMD_LANES];
    vu32_store(y, (vu32)first[1]);
    vf32 total = {0};
    for (int left = 0; left < columns; left += 4) {
        vu32_store(x, (vu32)(first[0] + left));
        vf32 weights[4], depths[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            weights[i] = coverage(start[0], width, left + i);
            depths[i] = at->depth + rise(at->slope[0], start[0], width, left + i);
        }
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            const vf32 lift = rise(at->slope[1], start[1], width, row), clear = lift + contact;
            vf32 texels[4], dark = {0};
            load_row(texels, map->rows + row, x, y);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const vf32 lead = texels[i] - depths[i];
                const vf32 gain =
                    vf32_select((vi32)(clear - lead), vf32_splat(1), vf32_splat(1 + CONTACT_GAIN));
                dark = vf32_madd(keep(lead > lift, gain), weights[i], dark);
            }
            total = vf32_madd(dark, coverage(start[1], width, row), total);
        }
    }
    return vf32_min(total * (1 / (width * width)), vf32_splat(1));
}

static void filter_all(const struct lookup *lookup, struct footprint *const *footprints, int count,
                       bool perspective)
{
    const struct depth_map *map = &lookup->cascade->depths;
    const float width = lookup->width;
    for (int i = 0; i < count; i++) {
        struct footprint *at = footprints[i];
        /* Settled lanes may lie where the map was never written, so they follow one that is open. */
        const int leader = __builtin_ctz(vi32_signs(at->open));
        for (int k = 0; k < 2; k++)
            at->corner[k] = vf32_select(at->open, at->corner[k], vf32_splat(at->corner[k][leader]));
        fetch_ahead(map, at);
    }
    for (int i = 0; i < count; i++) {
        const struct footprint *at = footprints[i];
        const vf32 contact = width * (texel_at(lookup->cascade, at->depth, perspective) +
                                      vf32_abs(at->slope[0]) + vf32_abs(at->slope[1]));
        const vf32 dark = width == 3          ? filter(map, at, contact, 3, 4, 4)
                          : lookup->span == 4 ? filter(map, at, contact, width, 4, 4)
                                              : filter(map, at, contact, width, 8, (int)ceilf(width) + 1);
        at->surface->reach *= 1 - keep(at->open, dark);
    }
}

SIMD_INLINE void look_up(const struct lookup *lookup, struct surface *surfaces, int count, bool perspective)
{
    struct footprint footprints[2 * RUN_LENGTH], *list[2 * RUN_LENGTH];
    project(lookup, surfaces, count, footprints, perspective);
    count = find_cells(lookup, surfaces, count, footprints, list);
    count = read_cells(lookup, list, count);
    count = compare_cells(lookup, list, count, perspective);
    count = compare_planes(lookup, list, count);
    if (count)
        filter_all(lookup, list, count, perspective);
}

/* A bit for each cascade that serves some point of the run. Most runs lie in one. */
static unsigned find_cascades(const struct shadow *shadow, const struct surface *surfaces, int count)
{
    if (shadow->count == 1)
        return 1;
    vf32 nearest = vf32_splat(INFINITY), furthest = -nearest;
    for (const struct surface *s = surfaces; s < surfaces + count; s++) {
        nearest = vf32_min(s->position.z, nearest);
        furthest = vf32_max(s->position.z, furthest);
    }
    unsigned found = 0;
    for (int i = 0; i < shadow->count; i++) {
        const struct cascade *map = &shadow->cascades[i];
        found |= (unsigned)(vi32_signs((nearest < map->end) & (furthest >= map->begin)) != 0) << i;
    }
    return found;
}

void shadow_dim(const struct shadow *shadow, struct surface *surfaces, int count)
{
    for (unsigned left = find_cascades(shadow, surfaces, count); left; left &= left - 1) {
        const struct lookup lookup = {.cascade = &shadow->cascades[__builtin_ctz(left)],
                                      .width = 2 * shadow->radius + 1,
                                      .span = shadow->radius <= 1 ? 4 : 8};
        if (shadow->perspective)
            look_up(&lookup, surfaces, count, true);
        else
            look_up(&lookup, surfaces, count, false);
    }
}
