/*
 * Percentage-closer filtering with a box 2 * radius + 1 texels wide, in which a texel counts by the area that
 * the box covers. A run goes through three loops, each of which keeps only the vectors that it cannot settle:
 * the map's outline, its cells, and the filter.
 */
#include "mesh/kernels/shadow.h"

#include <string.h>

#include "mesh/shadows.h"

/* In texels of depth. They protect surfaces whose two sides are too close for the midpoint to part them. */
#define FIXED_BIAS 0.5F
#define SLOPE_BIAS 0.125F
#define CONTACT_GAIN 1.5F
/* The cosine below which a surface counts as no steeper. */
#define LEAST_FACING 0.01F

_Static_assert(2 * SHADOW_RADIUS_LIMIT + 2 <= DEPTH_CELL, "a cell must bound any filter that starts in it");

/* A vector of receivers in a map. Index 0 is x, and 1 is y. */
struct footprint {
    vi32 open;      /* the lanes that are not settled */
    vf32 corner[2]; /* of the box, in texels; 0 in the other lanes */
    vf32 depth;     /* at the box's centre */
    vf32 facing;    /* the cosine toward the lamp, times the map's scale */
    vf32 slope[2];  /* of the receiver's depth, per texel */
    uint32_t cells[SIMD_LANES];
    struct surface *surface;
};

/* One run's visit to one map. */
struct lookup {
    const struct cascade *cascade;
    float width; /* of the box */
    int span;    /* the texels that are read in each row: 4 or 8 */
    bool mapped; /* the receivers are among the map's surfaces, or behind all of them */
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

/* Darkens what faces away, and lists the vectors that lie in the map. */
SIMD_INLINE int project(const struct lookup *lookup, struct surface *surfaces, int count,
                        struct footprint *footprints, bool perspective)
{
    const struct cascade map = *lookup->cascade;
    const float middle[2] = {((float)map.width - lookup->width) / 2, ((float)map.height - lookup->width) / 2};
    const float limits[2] = {(float)(map.width - lookup->span), (float)(map.height - lookup->span)};
    struct footprint *at = footprints;
    for (struct surface *s = surfaces; s < surfaces + count; s++) {
        vi32 open = (s->position.z >= map.begin) & (s->position.z < map.end) & (s->reach > 0);
        if (!vi32_signs(open))
            continue;
        const struct triple p = {place_row(map.to_map[0], &s->position),
                                 place_row(map.to_map[1], &s->position),
                                 place_row(map.to_map[2], &s->position)};
        vf32 depth = -p.z, facing = -dot_row(map.to_map[2], &s->normal), scale = vf32_splat(map.focal);
        if (perspective) {
            depth = 1 / p.z;
            facing -=
                (dot_row(map.to_map[0], &s->normal) * p.x + dot_row(map.to_map[1], &s->normal) * p.y) * depth;
            scale *= depth;
        }
        const vi32 away = open & (facing <= 0);
        s->reach = keep(~away, s->reach);
        const vf32 x = vf32_madd(p.x, scale, vf32_splat(middle[0]));
        const vf32 y = vf32_madd(p.y, scale, vf32_splat(middle[1]));
        open &= ~away & (p.z > 0) & (x >= 0) & (x < limits[0]) & (y >= 0) & (y < limits[1]);
        at->open = open;
        at->corner[0] = keep(open, x);
        at->corner[1] = keep(open, y);
        at->depth = depth;
        at->facing = facing;
        at->surface = s;
        const vi32 cell = vi32_pair16((vi32)((vu32)whole(at->corner[0]) / DEPTH_CELL),
                                      (vi32)((vu32)whole(at->corner[1]) / DEPTH_CELL));
        vu32_store(at->cells,
                   (vu32)vi32_dot16(cell, vi32_splat(1 | map.depths.cell_columns << 16)) * CELL_BOUNDS);
        at += vi32_signs(open) != 0;
    }
    return (int)(at - footprints);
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

/* Settles the lanes that are in front of their whole cell or behind it, and lists the vectors with others. */
SIMD_INLINE int consult_cells(const struct lookup *lookup, struct footprint *footprints, int count,
                              struct footprint **unsettled, bool perspective)
{
    const struct cascade map = *lookup->cascade;
    const bool mapped = lookup->mapped;
    const uint32_t *bounds = (const uint32_t *)&map.depths.cells->bounds[mapped ? CELL_MINUS_LOW : CELL_HIGH];
    const float radius = lookup->width / 2 + 0.5F;
    int unsettled_count = 0;
    for (struct footprint *at = footprints; at < footprints + count; at++) {
        vu32 pair[2];
        vu32_gather_pairs(pair, bounds, at->cells);
        const vf32 low = -(vf32)(mapped ? pair[0] : pair[1]), high = (vf32)(mapped ? pair[1] : pair[0]);
        if (!vi32_signs(at->open & (high > -INFINITY)))
            continue;
        struct surface *s = at->surface;
        const vf32 texel = texel_at(&map, at->depth, perspective);
        const vf32 steepness = -texel / vf32_max(at->facing, vf32_splat(LEAST_FACING * map.scale));
        at->slope[0] = dot_row(map.to_map[0], &s->normal) * steepness;
        at->slope[1] = dot_row(map.to_map[1], &s->normal) * steepness;
        const vf32 tilt = vf32_abs(at->slope[0]) + vf32_abs(at->slope[1]), swing = tilt * radius;
        at->depth = vf32_madd(tilt, vf32_splat(SLOPE_BIAS), at->depth + FIXED_BIAS * texel);
        const vi32 buried = at->open & (at->depth + swing < low);
        s->reach = keep(~buried, s->reach);
        at->open &= ~buried & (at->depth - swing < high);
        unsettled[unsettled_count] = at;
        unsettled_count += vi32_signs(at->open) != 0;
    }
    return unsettled_count;
}

SIMD_INLINE vf32 coverage(vf32 start, float width, int texel)
{
    return texel ? vf32_clamp(start + (width - (float)texel), 0, 1) : 1 - start;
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
            vf32 texels[4], dark = {0}, distant = {0};
            load_row(texels, map->rows + row, x, y);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const vf32 lead = texels[i] - depths[i];
                dark += keep(lead > lift, weights[i]);
                distant += keep(lead > clear, weights[i]);
            }
            dark = vf32_madd(dark - distant, vf32_splat(CONTACT_GAIN), dark);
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
        const vf32 dark = lookup->span == 4 ? filter(map, at, contact, width, 4, 4)
                                            : filter(map, at, contact, width, 8, (int)ceilf(width) + 1);
        at->surface->reach *= 1 - keep(at->open, dark);
    }
}

SIMD_INLINE void look_up(const struct lookup *lookup, struct surface *surfaces, int count, bool perspective)
{
    struct footprint footprints[2 * RUN_LENGTH], *unsettled[2 * RUN_LENGTH];
    count = project(lookup, surfaces, count, footprints, perspective);
    count = consult_cells(lookup, footprints, count, unsettled, perspective);
    if (count)
        filter_all(lookup, unsettled, count, perspective);
}

void shadow_dim(const struct canvas *canvas, const struct shadow *shadow, struct surface *surfaces, int count)
{
    for (int i = 0; i < shadow->count; i++) {
        const struct lookup lookup = {.cascade = &shadow->cascades[i],
                                      .width = 2 * shadow->radius + 1,
                                      .span = shadow->radius <= 1 ? 4 : 8,
                                      .mapped = !canvas->blending};
        if (shadow->perspective)
            look_up(&lookup, surfaces, count, true);
        else
            look_up(&lookup, surfaces, count, false);
    }
}
