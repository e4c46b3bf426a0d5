/*
 * Culls and sets up a vector of triangles at a time, and scans the small ones. Within a small triangle's box
 * every difference of coordinates fits 16 bits, so an edge function is one vi32_dot16 and is exact.
 */
#include "mesh/kernels/facets.h"
#include "mesh/kernels/sheer.h"
#include "mesh/kernels/specks.h"
#include "mesh/kernels/stencil.h"
#include "mesh/kernels/survey.h"

#define CACHE_LINE 64
#define SMALL_EXTENT (64 * SUBPIXELS)
/* Of the width and height together. */
#define SPECK_EXTENT (10 * SUBPIXELS)
/* Scanning one triangle's blocks costs about as much as this many steps of all specks. */
#define STEPS_PER_LANE 6

struct corners {
    vi32 x[3], y[3], outside[3];
    vf32 depth[3];
};

/* Along one axis, the first and last pixel of the bin whose samples a triangle may cover. */
struct reach {
    vi32 first, last, extent; /* the last is its whole size, in subpixels */
};

/* A vector of small triangles, one to a lane. Values are those at the first pixel of the first block. */
struct batch {
    struct reach across, down;
    vi32 specks; /* a mask */
    vi32 first_block, columns, rows;
    vi32 edge[3], edge_slopes[3]; /* the slopes are pairs, per subpixel */
    vf32 depth, depth_per_x, depth_per_y;
    struct slopes slopes;
};

SIMD_INLINE struct corners gather_corners(const struct patch *patch, const uint16_t *const vertices[3],
                                          int first)
{
    struct corners corners;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf32 fields[4];
        vf32_gather_quads(fields, patch->screen, vertices[k] + first);
        corners.x[k] = (vi32)fields[SCREEN_X];
        corners.y[k] = (vi32)fields[SCREEN_Y];
        corners.depth[k] = fields[SCREEN_DEPTH];
        corners.outside[k] = (vi32)fields[SCREEN_OUTSIDE];
    }
    return corners;
}

SIMD_INLINE struct reach find_reach(const vi32 at[3], int samples, int size)
{
    int margin = samples == 1 ? 0 : SAMPLE_REACH;
    vi32 low = vi32_min(vi32_min(at[0], at[1]), at[2]), high = vi32_max(vi32_max(at[0], at[1]), at[2]);
    return (struct reach){vi32_max((low + (SUBPIXELS - 1 - margin)) >> SUBPIXEL_BITS, (vi32){0}),
                          vi32_min((high + margin) >> SUBPIXEL_BITS, vi32_splat(size - 1)), high - low};
}

/* Rounds to a little under a depth's precision. Sums are then exact, so specks.h and scan.h agree on ties. */
SIMD_INLINE vf32 coarsen(vi32 lanes, vf32 value, vf32 depth)
{
    const vf32 shift = (vf32)((vi32)(depth + depth) & lanes);
    return (value + shift) - shift;
}

SIMD_INLINE void set_up_depth(struct batch *batch, const struct corners *c, vi32 x, vi32 y)
{
    const struct slopes *slopes = &batch->slopes;
    const vf32 to1 = c->depth[1] - c->depth[0], to2 = c->depth[2] - c->depth[0];
    /* A level triangle keeps its depth, which may be that of a larger one. */
    const vi32 coarse = batch->specks & ((to1 != 0) | (to2 != 0));
    batch->depth_per_x = coarsen(coarse, to1 * slopes->per_x[0] + to2 * slopes->per_x[1], c->depth[0]);
    batch->depth_per_y = coarsen(coarse, to1 * slopes->per_y[0] + to2 * slopes->per_y[1], c->depth[0]);
    const vf32 rise =
        batch->depth_per_x * vf32_from_int(x - c->x[0]) + batch->depth_per_y * vf32_from_int(y - c->y[0]);
    batch->depth = coarsen(coarse, c->depth[0] + rise * (1.0F / SUBPIXELS), c->depth[0]);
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

    struct slopes *slopes = &batch->slopes;
    memcpy(slopes->depth, c->depth, sizeof c->depth);
    vf32 scale = SUBPIXELS / vf32_from_int(area);
    slopes->per_x[0] = vf32_from_int(c->y[2] - c->y[0]) * scale;
    slopes->per_y[0] = vf32_from_int(c->x[0] - c->x[2]) * scale;
    slopes->per_x[1] = vf32_from_int(c->y[0] - c->y[1]) * scale;
    slopes->per_y[1] = vf32_from_int(c->x[1] - c->x[0]) * scale;
    slopes->x = vf32_from_int(c->x[0]) * (1.0F / SUBPIXELS);
    slopes->y = vf32_from_int(c->y[0]) * (1.0F / SUBPIXELS);
    batch->across = across;
    batch->down = down;
    batch->specks = across.extent + down.extent < (canvas->samples == 1 ? SPECK_EXTENT : 0);
    set_up_depth(batch, c, x, y);
}

/* The change in a triangle's values over x and y subpixels. */
SIMD_INLINE struct scan scan_offset(const struct batch *batch, int lane, vi32 x, vi32 y)
{
    struct scan offset;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        offset.edges[k] = vi32_dot16(vi32_splat(batch->edge_slopes[k][lane]), vi32_pair16(x, y));
    offset.depth = vf32_madd(vf32_splat(batch->depth_per_x[lane]), vf32_from_int(x) / SUBPIXELS,
                             vf32_splat(batch->depth_per_y[lane]) * (vf32_from_int(y) / SUBPIXELS));
    return offset;
}

SIMD_INLINE struct sweep sweep_of(struct canvas *canvas, const struct batch *batch, int lane, int samples)
{
    const int x = sample_x(samples, 0), y = sample_y(samples, 0);
    struct sweep sweep;
    sweep.first = &canvas->blocks[batch->first_block[lane]];
    sweep.columns = batch->columns[lane];
    sweep.rows = batch->rows[lane];
    const struct scan lanes =
        scan_offset(batch, lane, block_lane_x() * SUBPIXELS + x, block_lane_y() * SUBPIXELS + y);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        sweep.start.edges[k] = batch->edge[k][lane] + lanes.edges[k];
    sweep.start.depth = vf32_splat(batch->depth[lane]);
    /* survey.h steps one depth for a whole block. Doing the same here gives the same bits, and so ties. */
    if (samples == 1)
        sweep.start.depth += lanes.depth;
    sweep.samples[0].depth = lanes.depth;
    sweep.across = scan_offset(batch, lane, vi32_splat(BLOCK_WIDTH * SUBPIXELS), (vi32){0});
    sweep.down = scan_offset(batch, lane, (vi32){0}, vi32_splat(BLOCK_HEIGHT * SUBPIXELS));
#pragma GCC unroll 4
    for (int sample = 1; sample < samples; sample++) {
        sweep.samples[sample] = scan_offset(batch, lane, vi32_splat(sample_x(samples, sample) - x),
                                            vi32_splat(sample_y(samples, sample) - y));
        sweep.samples[sample].depth += lanes.depth;
    }
    return sweep;
}

/* False if the boxes are too large. */
SIMD_INLINE bool survey_batch(struct survey *survey, const struct canvas *canvas, const struct batch *batch,
                              unsigned lanes)
{
    const vi32 used = vi32_lane_mask(lanes);
    struct surveyors from = {.last_column = (batch->columns & used) - 1,
                             .last_row = (batch->rows & used) - 1,
                             .columns = vi32_greatest(batch->columns & used),
                             .rows = vi32_greatest(batch->rows & used)};
    if (from.columns * from.rows > SURVEY_STEPS)
        return false;
    const int margin = SAMPLE_REACH;
    const vi32 before = vi32_pair16(vi32_splat(-margin), vi32_splat(-margin));
    const vi32 after = vi32_splat(((BLOCK_WIDTH - 1) * SUBPIXELS + margin) |
                                  ((BLOCK_HEIGHT - 1) * SUBPIXELS + margin) << 16);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const vi32 slopes = batch->edge_slopes[k] & used, falling = (vi32)((vi16)slopes >> 15);
        from.start.edges[k] = batch->edge[k] + vi32_dot16(slopes, (before & falling) | (after & ~falling));
        from.across.edges[k] = vi32_dot16(slopes, vi32_splat(BLOCK_WIDTH * SUBPIXELS));
        from.down.edges[k] = vi32_dot16(slopes, vi32_splat(BLOCK_HEIGHT * SUBPIXELS << 16));
    }
    from.start.depth = batch->depth;
    from.across.depth = batch->depth_per_x * BLOCK_WIDTH;
    from.down.depth = batch->depth_per_y * vf32_from_int(vi32_splat(BLOCK_HEIGHT));
    survey_walk(survey, &from, canvas->row_blocks);
    return true;
}

/* Returns the lanes that won a sample. Without `paints`, they were given the next facet numbers in turn. */
SIMD_INLINE unsigned scan_lanes(struct canvas *canvas, const struct batch *batch, const struct survey *survey,
                                unsigned lanes, int samples, enum scan_mode mode, const struct paints *paints)
{
    unsigned winners = 0;
    for (int facet = canvas->facet_count; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const struct sweep sweep = sweep_of(canvas, batch, lane, samples);
        const vi32 slopes[3] = {vi32_splat(batch->edge_slopes[0][lane]),
                                vi32_splat(batch->edge_slopes[1][lane]),
                                vi32_splat(batch->edge_slopes[2][lane])};
        const struct paint own = paints ? paint_of(paints, lane) : (struct paint){0},
                           *paint = paints ? &own : NULL;
        bool won =
            vi32_signs(survey ? survey_scan(canvas, survey, lane, &sweep, slopes, samples, mode,
                                            vi32_splat(facet), paint)
                              : scan_painting(canvas, &sweep, samples, mode, vi32_splat(facet), paint));
        winners |= (unsigned)won << lane;
        facet += won;
    }
    return winners;
}

SIMD_INLINE unsigned scan_batch(struct canvas *canvas, const struct batch *batch, unsigned lanes, int samples,
                                enum scan_mode mode, const struct paints *paints)
{
    struct survey survey;
    /* With one sample, a block is scanned as quickly as it is avoided. */
    if (samples > 1 && mode != SCAN_TRY && survey_batch(&survey, canvas, batch, lanes))
        return scan_lanes(canvas, batch, &survey, lanes, samples, mode, paints);
    return scan_lanes(canvas, batch, NULL, lanes, samples, mode, paints);
}

/* Apart, each has the registers to itself. */
static __attribute__((noinline)) unsigned scan_one_sample(struct canvas *canvas, const struct batch *batch,
                                                          unsigned lanes)
{
    return canvas->overtaken ? scan_batch(canvas, batch, lanes, 1, SCAN_WATCH, NULL)
                             : scan_batch(canvas, batch, lanes, 1, SCAN_TAKE, NULL);
}

static __attribute__((noinline)) unsigned scan_all_samples(struct canvas *canvas, const struct batch *batch,
                                                           unsigned lanes)
{
    return canvas->overtaken ? scan_batch(canvas, batch, lanes, SAMPLE_LIMIT, SCAN_WATCH, NULL)
                             : scan_batch(canvas, batch, lanes, SAMPLE_LIMIT, SCAN_TAKE, NULL);
}

SIMD_INLINE unsigned paint_lanes(struct canvas *canvas, const struct batch *batch, int first, unsigned lanes,
                                 int samples)
{
    const struct footing footing = {
        vf32_from_int(batch->across.first & -BLOCK_WIDTH), vf32_from_int(batch->down.first & -BLOCK_HEIGHT),
        vf32_from_int(batch->across.extent + batch->down.extent) * (1.0F / SUBPIXELS)};
    struct paints paints;
    lanes = facets_paint(canvas, first, &batch->slopes, &footing, lanes, &paints);
    if (!lanes)
        return 0;
    if (canvas->overtaken)
        scan_batch(canvas, batch, lanes, samples, SCAN_WATCH, &paints);
    else
        scan_batch(canvas, batch, lanes, samples, SCAN_TAKE, &paints);
    canvas->drawn = true;
    return lanes;
}

/* Draws those of the lanes that need no facet, and returns them. */
static __attribute__((noinline)) unsigned paint_batch(struct canvas *canvas, const struct batch *batch,
                                                      int first, unsigned lanes)
{
    return canvas->samples == 1 ? paint_lanes(canvas, batch, first, lanes, 1)
                                : paint_lanes(canvas, batch, first, lanes, SAMPLE_LIMIT);
}

/* Takes the lanes as specks where that is less work. */
static __attribute__((noinline)) unsigned scan_specks(struct canvas *canvas, const struct batch *batch,
                                                      unsigned lanes)
{
    const vi32 used = vi32_lane_mask(lanes);
    struct specks specks = {.x = batch->across.first & used,
                            .y = batch->down.first & used,
                            .last_x = batch->across.last,
                            .last_y = batch->down.last | ~used};
    specks.width = vi32_greatest((specks.last_x - specks.x) & used) + 1;
    specks.height = vi32_greatest((specks.last_y - specks.y) & used) + 1;
    if (specks.width * specks.height > min_int(SPECK_STEPS, STEPS_PER_LANE * __builtin_popcount(lanes)))
        return scan_one_sample(canvas, batch, lanes);
    const vi32 x = specks.x & (BLOCK_WIDTH - 1), y = specks.y & (BLOCK_HEIGHT - 1);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const vi32 slopes = batch->edge_slopes[k] & used;
        specks.start.edges[k] = batch->edge[k] + vi32_dot16(slopes, vi32_pair16(x, y) * SUBPIXELS);
        specks.across.edges[k] = vi32_dot16(slopes, vi32_splat(SUBPIXELS));
        specks.down.edges[k] = vi32_dot16(slopes, vi32_splat(SUBPIXELS << 16));
    }
    specks.across.depth = batch->depth_per_x;
    specks.down.depth = batch->depth_per_y;
    specks.start.depth =
        batch->depth + (batch->depth_per_x * vf32_from_int(x) + batch->depth_per_y * vf32_from_int(y));
    return specks_scan(canvas, &specks);
}

SIMD_INLINE unsigned scan_opaque(struct canvas *canvas, const struct batch *batch, unsigned lanes)
{
    if (canvas->samples != 1)
        return scan_all_samples(canvas, batch, lanes);
    return (lanes & ~vi32_signs(batch->specks) ? scan_one_sample : scan_specks)(canvas, batch, lanes);
}

static __attribute__((noinline)) void scan_depths(struct canvas *canvas, const struct batch *batch,
                                                  unsigned lanes)
{
    scan_batch(canvas, batch, lanes, 1, SCAN_SOUND, NULL);
}

static __attribute__((noinline)) void scan_hiding(struct canvas *canvas, const struct batch *batch,
                                                  unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1) {
        if (canvas->samples == 1) {
            struct sweep sweep = sweep_of(canvas, batch, __builtin_ctz(lanes), 1);
            scan_blocks(canvas, &sweep, 1, SCAN_WATCH, (vi32){0});
        } else {
            struct sweep sweep = sweep_of(canvas, batch, __builtin_ctz(lanes), SAMPLE_LIMIT);
            scan_blocks(canvas, &sweep, SAMPLE_LIMIT, SCAN_WATCH, (vi32){0});
        }
    }
}

SIMD_INLINE void count_lanes(struct canvas *canvas, const struct batch *batch, int first, unsigned lanes,
                             int samples)
{
    struct stencil *stencil = canvas->stencil;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes), facing = facing_of(stencil->facings, first + lane);
        struct sweep sweep = sweep_of(canvas, batch, lane, samples);
        sweep.first = &stencil->blocks[batch->first_block[lane]];
        scan_blocks(canvas, &sweep, samples, SCAN_COUNT,
                    vi32_splat(batch->slopes.back[lane] ? facing : -facing));
    }
}

static __attribute__((noinline)) void count_batch(struct canvas *canvas, const struct batch *batch, int first,
                                                  unsigned lanes)
{
    if (canvas->samples == 1)
        count_lanes(canvas, batch, first, lanes, 1);
    else
        count_lanes(canvas, batch, first, lanes, SAMPLE_LIMIT);
}

/* Facets are made only of triangles that could show. A depth map also wants those just behind the nearest. */
SIMD_INLINE void draw_sheer_lanes(struct canvas *canvas, const struct batch *batch, int first, unsigned lanes,
                                  int samples)
{
    if (!canvas->frame->depth_only)
        lanes = scan_batch(canvas, batch, lanes, samples, SCAN_TRY, NULL);
    int facet = canvas->facet_count;
    if (lanes)
        facets_add(canvas, first, &batch->slopes, lanes);
    for (; lanes; lanes &= lanes - 1) {
        struct sweep sweep = sweep_of(canvas, batch, __builtin_ctz(lanes), samples);
        struct scan starts[SAMPLE_LIMIT];
        for (int sample = 0; sample < samples; sample++)
            starts[sample] = sweep.start;
        sheer_scan(canvas, &sweep, starts, facet++);
    }
}

static __attribute__((noinline)) void draw_sheer(struct canvas *canvas, const struct batch *batch, int first,
                                                 unsigned lanes)
{
    if (canvas->samples == 1)
        draw_sheer_lanes(canvas, batch, first, lanes, 1);
    else
        draw_sheer_lanes(canvas, batch, first, lanes, SAMPLE_LIMIT);
}

SIMD_INLINE void draw_batch(struct canvas *canvas, const struct batch *batch, int first, unsigned lanes)
{
    if (canvas->pass == PASS_DEPTH) {
        scan_depths(canvas, batch, lanes);
    } else if (canvas->pass == PASS_HIDING) {
        scan_hiding(canvas, batch, lanes);
    } else if (canvas->pass == PASS_OPAQUE) {
        if (!canvas->subject.finish.lit && !canvas->subject.style.needed &&
            lanes & ~vi32_signs(batch->specks))
            lanes &= ~paint_batch(canvas, batch, first, lanes);
        unsigned winners = lanes ? scan_opaque(canvas, batch, lanes) : 0;
        if (winners)
            facets_add(canvas, first, &batch->slopes, winners);
    } else if (canvas->pass == PASS_COUNTED) {
        count_batch(canvas, batch, first, lanes);
    } else {
        draw_sheer(canvas, batch, first, lanes);
    }
}

/* Fetching the next cluster all at once would stall. A usual one has four floats for each triangle. */
SIMD_INLINE void prefetch_share(const struct cluster *cluster, int first)
{
    if (first >= cluster->triangle_count)
        return;
    const int floats = STREAM_COLOR * cluster->vertex_count;
#pragma GCC unroll 2
    for (int offset = 0; offset < 4 * SIMD_LANES; offset += CACHE_LINE / sizeof(float))
        __builtin_prefetch(&cluster->streams[min_int(4 * first + offset, floats)]);
    __builtin_prefetch(&cluster->corners[(size_t)3 * first]);
}

SIMD_INLINE void draw_patch(struct canvas *canvas, int samples)
{
    const struct cluster *cluster = canvas->patch.cluster;
    const uint16_t *const vertices[3] = {cluster_corners(cluster, 0), cluster_corners(cluster, 1),
                                         cluster_corners(cluster, 2)};
    const int count = cluster->triangle_count;
    const int width = box_width(canvas->pixels), height = box_height(canvas->pixels);
    const vi32 two_sided = vi32_splat(canvas->two_sided ? -1 : 0);
    const vi32 mirrored = vi32_splat(canvas->subject.placement.mirrored ? -1 : 0);
    for (int first = 0; first < count; first += SIMD_LANES) {
        prefetch_share(canvas->upcoming, first);
        struct corners c = gather_corners(&canvas->patch, vertices, first);
        vi32 present = (vi32_lane_numbers() < count - first) &
                       ((c.outside[0] & c.outside[1] & c.outside[2] & OUTSIDE_SIDES) == 0);
        if (!vi32_signs(present))
            continue;
        vi32 clipped = (c.outside[0] | c.outside[1] | c.outside[2]) >> 31;
        struct reach across = find_reach(c.x, samples, width);
        struct reach down = find_reach(c.y, samples, height);
        vi32 reaches = (across.first <= across.last) & (down.first <= down.last);
        vi32 small = (across.extent < SMALL_EXTENT) & (down.extent < SMALL_EXTENT) & ~clipped;

        /* With y down, a counter-clockwise triangle has a negative area. */
        vi32 area = vi32_dot16(vi32_pair16(c.x[1] - c.x[0], c.x[0] - c.x[2]),
                               vi32_pair16(c.y[2] - c.y[0], c.y[1] - c.y[0]));
        vi32 back = (area > 0) ^ mirrored;
        unsigned lanes = vi32_signs(present & small & reaches & (area != 0) & (two_sided | ~back));
        unsigned large = vi32_signs(present & ~small & (reaches | clipped));
        if (lanes) {
            struct batch batch;
            batch.slopes.back = back;
            set_up(&batch, canvas, &c, area, across, down);
            draw_batch(canvas, &batch, first, lanes);
        }
        for (; large; large &= large - 1)
            large_draw(canvas, first + __builtin_ctz(large));
    }
    canvas_spend(canvas, (size_t)count * samples);
}

void triangles_draw(struct canvas *canvas)
{
    if (canvas->samples == 1)
        draw_patch(canvas, 1);
    else
        draw_patch(canvas, SAMPLE_LIMIT);
}
