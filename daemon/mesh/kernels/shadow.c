/*
 * Percentage-closer filtering with a box 2 * radius + 1 texels wide, in which a texel counts by the area that
 * the box covers. Each lane loads four texels of a row at once.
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

/* A vector of receivers in a map. Index 0 is x, and 1 is y. */
struct footprint {
    vi32 first[2]; /* the first texel under the box */
    vf32 start[2]; /* where in that texel the box begins, from 0 to 1 */
    vf32 slope[2]; /* of the receiver's depth, per texel */
    vf32 tilt;     /* the sum of both slopes' sizes */
    vf32 texel;    /* its side, as a depth */
    vf32 depth;    /* at the box's centre */
};

SIMD_INLINE vf32 dot_row(const float row[4], const struct triple *v)
{
    return triple_dot(triple_splat(row), *v);
}

SIMD_INLINE vf32 coverage(vf32 start, float width, int texel)
{
    return texel ? vf32_clamp(start + (width - (float)texel), 0, 1) : 1 - start;
}

/*
 * How much nearer to the light the receiver's plane is at a texel. Away from the light the plane is followed
 * only in part, since it may run behind a wall that the receiver is in front of.
 */
SIMD_INLINE vf32 rise(const struct footprint *at, int axis, float width, int texel)
{
    vf32 full = at->slope[axis] * ((float)texel + 0.5F - width / 2 - at->start[axis]);
    return vf32_max(full, full * 0.375F);
}

SIMD_INLINE void load_row(vf32 texels[4], float *const *rows, const int32_t *x, const int32_t *y)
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

/* The share of the box that is in shadow. `columns` is a multiple of 4. */
SIMD_INLINE vf32 filter(const struct cascade *map, const struct footprint *at, float width, int columns,
                        int rows)
{
    int32_t x[SIMD_LANES], y[SIMD_LANES];
    vu32_store(y, (vu32)at->first[1]);
    vf32 total = {0};
    for (int left = 0; left < columns; left += 4) {
        vu32_store(x, (vu32)(at->first[0] + left));
        vf32 weights[4], depths[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            weights[i] = coverage(at->start[0], width, left + i);
            depths[i] = at->depth + rise(at, 0, width, left + i);
        }
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            vf32 texels[4], dark = {0}, lift = rise(at, 1, width, row);
            load_row(texels, map->rows + row, x, y);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                dark += (vf32)((vi32)weights[i] & (depths[i] + lift < texels[i]));
            total = vf32_madd(dark, coverage(at->start[1], width, row), total);
        }
    }
    return total * (1 / (width * width));
}

static vf32 filter_any(const struct cascade *map, const struct footprint *at, float width, int columns)
{
    return filter(map, at, width, columns, (int)ceilf(width) + 1);
}

/* A map is too large for the cache. The next vectors are most often the pixels to the right of these. */
SIMD_INLINE void fetch_ahead(const struct cascade *map, const struct footprint *at)
{
    const int last = SIMD_LANES - 1;
    int x = at->first[0][last] + 3 * (at->first[0][last] - at->first[0][last - 3]);
    int y = at->first[1][last] + 3 * (at->first[1][last] - at->first[1][last - 3]);
    if (x < 0 || x + 2 >= map->width || y < 0 || y + 6 > map->height)
        return;
#pragma GCC unroll 6
    for (int row = 0; row < 6; row++)
        __builtin_prefetch(&map->rows[y + row][x + 2]);
}

SIMD_INLINE vf32 look_up(const struct cascade *map, const struct footprint *at, vi32 wanted, float width,
                         int span)
{
    uint32_t cells[SIMD_LANES];
    vu32_store(cells, (vu32)at->first[1] / DEPTH_CELL * (uint32_t)map->cell_columns +
                          (vu32)at->first[0] / DEPTH_CELL);
    vf32 low = {0}, high = {0}, swing = at->tilt * (width / 2 + 0.5F);
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        low[lane] = map->cells[cells[lane]].low;
        high[lane] = map->cells[cells[lane]].high;
    }
    vi32 buried = at->depth + swing < low;
    if (!vi32_signs(wanted & ~buried & (at->depth - swing < high)))
        return (vf32)(buried & (vi32)vf32_splat(1));

    fetch_ahead(map, at);
    vf32 dark = span == 4 ? filter(map, at, width, 4, 4) : filter_any(map, at, width, span);
    if (!vi32_signs(wanted & (dark > 0) & (dark < 0.999F)))
        return dark;
    /* At the foot of a thin wall half of the box lies on its lit side. So close casters count for more. */
    struct footprint nearer = *at;
    nearer.depth += width * (at->texel + at->tilt);
    return vf32_min(dark + CONTACT_GAIN * (dark - filter_any(map, &nearer, width, span)), vf32_splat(1));
}

SIMD_INLINE vf32 darkness(const struct shadow *shadow, const struct cascade *map, vi32 wanted,
                          const struct triple *position, const struct triple *normal)
{
    const float width = 2 * shadow->radius + 1;
    const int span = shadow->radius <= 1 ? 4 : 8, sizes[2] = {map->width, map->height};
    struct triple p = {dot_row(map->to_map[0], position) + map->to_map[0][3],
                       dot_row(map->to_map[1], position) + map->to_map[1][3],
                       dot_row(map->to_map[2], position) + map->to_map[2][3]};
    struct triple n = {dot_row(map->to_map[0], normal), dot_row(map->to_map[1], normal),
                       dot_row(map->to_map[2], normal)};
    vf32 depth = -p.z, facing = -n.z, scale = vf32_splat(map->focal), texel = vf32_splat(1 / map->focal);
    if (shadow->perspective) {
        depth = 1 / p.z;
        facing = -triple_dot(n, p) * depth;
        scale *= depth;
        texel *= depth;
    }
    vi32 away = wanted & (facing <= 0);
    vf32 behind = (vf32)(away & (vi32)vf32_splat(1)), corner[2] = {p.x, p.y};
    wanted &= ~away & (p.z > 0);
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        corner[k] = vf32_madd(corner[k], scale, vf32_splat(((float)sizes[k] - width) / 2));
        wanted &= (corner[k] >= 0) & (corner[k] < (float)(sizes[k] - span));
    }
    if (!vi32_signs(wanted))
        return behind;

    vf32 steepness = -texel / vf32_max(facing, vf32_splat(LEAST_FACING * map->scale));
    struct footprint at = {.slope = {n.x * steepness, n.y * steepness}, .texel = texel};
    at.tilt = vf32_abs(at.slope[0]) + vf32_abs(at.slope[1]);
    at.depth = depth + FIXED_BIAS * texel + SLOPE_BIAS * at.tilt;
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        corner[k] = (vf32)((vi32)corner[k] & wanted);
        at.first[k] = __builtin_convertvector(corner[k], vi32);
        at.start[k] = corner[k] - vf32_from_int(at.first[k]);
    }
    return vf32_select(wanted, look_up(map, &at, wanted, width, span), behind);
}

vf32 shadow_visibility(const struct shadow *shadow, const struct triple *position,
                       const struct triple *normal)
{
    vf32 light = vf32_splat(1);
    for (const struct cascade *map = shadow->cascades; map < shadow->cascades + shadow->count; map++) {
        vi32 wanted = (position->z >= map->begin) & (position->z < map->end);
        if (vi32_signs(wanted))
            light -= darkness(shadow, map, wanted, position, normal);
    }
    return vf32_max(light, (vf32){0});
}
