/*
 * Culls and sets up a vector of triangles at a time, and scans the small ones. Within a small triangle's box
 * every difference of coordinates fits 16 bits, so an edge function is one vi32_dot16 and is exact.
 */
#include "mesh/kernels/scan.h"

#define SMALL_EXTENT (64 * SUBPIXELS)

struct corners {
    vi32 x[3], y[3], outside[3];
    vf32 depth[3];
};

/* A vector of small triangles, one to a lane. Values are those at the first pixel of the first block. */
struct batch {
    vi32 first_block, columns, rows;
    vi32 edge[3], edge_slopes[3]; /* the slopes are pairs, per subpixel */
    vf32 depth, depth_per_x, depth_per_y;
    vf32 x, y, per_x[2], per_y[2]; /* as in struct slopes */
    vi32 back;
};

SIMD_INLINE struct corners gather_corners(const struct patch *patch, int first)
{
    struct corners corners;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf32 fields[4];
        vf32_gather_quads(fields, patch->screen, cluster_corners(patch->cluster, k) + first);
        corners.x[k] = (vi32)fields[SCREEN_X];
        corners.y[k] = (vi32)fields[SCREEN_Y];
        corners.depth[k] = fields[SCREEN_DEPTH];
        corners.outside[k] = (vi32)fields[SCREEN_OUTSIDE];
    }
    return corners;
}

/* Along one axis, the first and last pixel of the bin whose samples a triangle may cover. */
struct reach {
    vi32 first, last, small;
};

SIMD_INLINE struct reach find_reach(const vi32 at[3], int samples, int size)
{
    int margin = samples == 1 ? 0 : SAMPLE_REACH;
    vi32 low = vi32_min(vi32_min(at[0], at[1]), at[2]), high = vi32_max(vi32_max(at[0], at[1]), at[2]);
    return (struct reach){vi32_max((low + (SUBPIXELS - 1 - margin)) >> SUBPIXEL_BITS, (vi32){0}),
                          vi32_min((high + margin) >> SUBPIXEL_BITS, vi32_splat(size - 1)),
                          high - low < SMALL_EXTENT};
}

/* Lanes that are not small triangles get meaningless numbers, but never overflow. */
SIMD_INLINE void set_up(struct batch *batch, const struct canvas *canvas, const struct corners *c, vi32 area,
                        struct reach across, struct reach down)
{
    const int row_shift = BLOCK_HEIGHT - 1;
    vi32 column = across.first >> 2, row = down.first >> row_shift;
    batch->first_block = vi32_dot16(vi32_pair16(column, row), vi32_splat(1 | canvas->row_blocks << 16));
    batch->columns = (across.last >> 2) - column + 1;
    batch->rows = (down.last >> row_shift) - row + 1;
    vi32 x = column * (BLOCK_WIDTH * SUBPIXELS), y = row * (BLOCK_HEIGHT * SUBPIXELS);

    vi32 negative = area >> 31;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        int next = (k + 1) % 3;
        vi32 per_x = ((c->y[k] - c->y[next]) ^ negative) - negative;
        vi32 per_y = ((c->x[next] - c->x[k]) ^ negative) - negative;
        /* A sample exactly on an edge belongs to the triangle only if that is a left or a top edge. */
        vi32 excluded = per_x - (per_y > 0) <= 0;
        batch->edge_slopes[k] = vi32_pair16(per_x, per_y);
        vi32 value = vi32_dot16(batch->edge_slopes[k], vi32_pair16(x - c->x[k], y - c->y[k]));
        batch->edge[k] = (vi32)((vu32)value + (vu32)excluded);
    }

    vf32 scale = SUBPIXELS / vf32_from_int(area);
    batch->per_x[0] = vf32_from_int(c->y[2] - c->y[0]) * scale;
    batch->per_y[0] = vf32_from_int(c->x[0] - c->x[2]) * scale;
    batch->per_x[1] = vf32_from_int(c->y[0] - c->y[1]) * scale;
    batch->per_y[1] = vf32_from_int(c->x[1] - c->x[0]) * scale;
    batch->x = vf32_from_int(c->x[0]) * (1.0F / SUBPIXELS);
    batch->y = vf32_from_int(c->y[0]) * (1.0F / SUBPIXELS);
    vf32 to1 = c->depth[1] - c->depth[0], to2 = c->depth[2] - c->depth[0];
    batch->depth_per_x = to1 * batch->per_x[0] + to2 * batch->per_x[1];
    batch->depth_per_y = to1 * batch->per_y[0] + to2 * batch->per_y[1];
    vf32 rise =
        batch->depth_per_x * vf32_from_int(x - c->x[0]) + batch->depth_per_y * vf32_from_int(y - c->y[0]);
    batch->depth = c->depth[0] + rise * (1.0F / SUBPIXELS);
}

SIMD_INLINE bool scan_small(struct canvas *canvas, const struct batch *batch, int lane, int facet,
                            int samples)
{
    vf32 depth_per_x = vf32_splat(batch->depth_per_x[lane]),
         depth_per_y = vf32_splat(batch->depth_per_y[lane]);
    struct scan across = {.depth = depth_per_x * BLOCK_WIDTH}, down = {.depth = depth_per_y * BLOCK_HEIGHT};
    vi32 slopes[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        slopes[k] = vi32_splat(batch->edge_slopes[k][lane]);
        across.edges[k] = vi32_dot16(slopes[k], vi32_splat(BLOCK_WIDTH * SUBPIXELS));
        down.edges[k] = vi32_dot16(slopes[k], vi32_splat(BLOCK_HEIGHT * SUBPIXELS << 16));
    }
    vi32 won = {0};
#pragma GCC unroll 4
    for (int sample = 0; sample < samples; sample++) {
        vi32 x = block_lane_x() * SUBPIXELS + sample_x(samples, sample);
        vi32 y = block_lane_y() * SUBPIXELS + sample_y(samples, sample);
        struct scan start;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            start.edges[k] = vi32_dot16(slopes[k], vi32_pair16(x, y)) + batch->edge[k][lane];
        start.depth =
            vf32_madd(depth_per_x, vf32_from_int(x) / SUBPIXELS,
                      vf32_madd(depth_per_y, vf32_from_int(y) / SUBPIXELS, vf32_splat(batch->depth[lane])));
        struct block *first = &canvas->blocks[sample * canvas->plane_blocks + batch->first_block[lane]];
        won |= scan_blocks(first, canvas->row_blocks, batch->columns[lane], batch->rows[lane], start, across,
                           down, vi32_splat(facet));
    }
    return vi32_signs(won);
}

SIMD_INLINE void add_facets(struct canvas *canvas, const struct batch *batch, int first, unsigned winners,
                            enum shading shading)
{
    const struct patch *patch = &canvas->patch;
    const uint16_t *indices[3] = {cluster_corners(patch->cluster, 0), cluster_corners(patch->cluster, 1),
                                  cluster_corners(patch->cluster, 2)};
    for (; winners; winners &= winners - 1) {
        int lane = __builtin_ctz(winners), triangle = first + lane;
        const int vertices[3] = {indices[0][triangle], indices[1][triangle], indices[2][triangle]};
        struct corner_attributes corners =
            facet_attributes(canvas, shading, triangle, vertices, batch->back[lane]);
        const float depths[3] = {patch->screen[vertices[0]][SCREEN_DEPTH],
                                 patch->screen[vertices[1]][SCREEN_DEPTH],
                                 patch->screen[vertices[2]][SCREEN_DEPTH]};
        struct slopes slopes = {batch->x[lane],
                                batch->y[lane],
                                {batch->per_x[0][lane], batch->per_x[1][lane]},
                                {batch->per_y[0][lane], batch->per_y[1][lane]}};
        facet_add(canvas, shading, &corners, depths, slopes);
    }
}

static __attribute__((noinline)) void draw_small(struct canvas *canvas, const struct batch *batch, int first,
                                                 unsigned lanes)
{
    unsigned winners = 0;
    for (int facet = canvas->facet_count; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        bool won = canvas->samples == 1 ? scan_small(canvas, batch, lane, facet, 1)
                                        : scan_small(canvas, batch, lane, facet, SAMPLE_LIMIT);
        winners |= (unsigned)won << lane;
        facet += won;
    }
    enum shading shading = canvas->subject.instance->material->shading;
    if (shading == SHADING_PHONG)
        add_facets(canvas, batch, first, winners, SHADING_PHONG);
    else if (shading == SHADING_FLAT)
        add_facets(canvas, batch, first, winners, SHADING_FLAT);
    else
        add_facets(canvas, batch, first, winners, SHADING_GOURAUD);
}

void triangles_draw(struct canvas *canvas)
{
    const int count = canvas->patch.cluster->triangle_count;
    const vi32 two_sided = vi32_splat(canvas->subject.instance->material->two_sided ? -1 : 0);
    const vi32 mirrored = vi32_splat(canvas->subject.placement.mirrored ? -1 : 0);
    for (int first = 0; first < count; first += SIMD_LANES) {
        struct corners c = gather_corners(&canvas->patch, first);
        vi32 present = (vi32_lane_numbers() < count - first) &
                       ((c.outside[0] & c.outside[1] & c.outside[2] & OUTSIDE_SIDES) == 0);
        if (!vi32_signs(present))
            continue;
        vi32 clipped = (c.outside[0] | c.outside[1] | c.outside[2]) >> 31;
        struct reach across = find_reach(c.x, canvas->samples, box_width(canvas->pixels));
        struct reach down = find_reach(c.y, canvas->samples, box_height(canvas->pixels));
        vi32 reaches = (across.first <= across.last) & (down.first <= down.last);
        vi32 small = across.small & down.small & ~clipped;

        /* With y down, a counter-clockwise triangle has a negative area. */
        vi32 area = vi32_dot16(vi32_pair16(c.x[1] - c.x[0], c.x[0] - c.x[2]),
                               vi32_pair16(c.y[2] - c.y[0], c.y[1] - c.y[0]));
        vi32 back = (area > 0) ^ mirrored;
        unsigned lanes = vi32_signs(present & small & reaches & (area != 0) & (two_sided | ~back));
        unsigned large = vi32_signs(present & ~small & (reaches | clipped));
        if (lanes) {
            struct batch batch;
            batch.back = back;
            set_up(&batch, canvas, &c, area, across, down);
            draw_small(canvas, &batch, first, lanes);
        }
        for (; large; large &= large - 1)
            large_draw(canvas, first + __builtin_ctz(large));
    }
    canvas_spend(canvas, (size_t)count * canvas->samples);
}
