/* Large and clipped triangles, one at a time: set up in 64 bits, and scanned in squares that they touch. */
#include "mesh/clip.h"
#include "mesh/kernels/facets.h"
#include "mesh/kernels/hidden.h"
#include "mesh/kernels/sheer.h"
#include "mesh/kernels/stencil.h"

#define SQUARE 16
/* An edge function changes by under 2^28 within a square, so a value clamped to this keeps its sign there. */
#define EDGE_LIMIT (1 << 29)

struct point {
    int32_t x, y;
    float depth;
    float blend[3]; /* as in struct clip_corner */
};

/* In subpixels; not negative inside the triangle. */
struct edge {
    int64_t origin, per_x, per_y;
};

struct shape {
    struct box pixels; /* whole blocks */
    struct edge edges[3];
    double depth, depth_per_x, depth_per_y; /* in pixels */
    float nearest;                          /* of the corners' depths */
    float square_rise;                      /* the most that the depth grows from a square's first sample */
    int32_t square_falls[3];                /* the least that each edge does */
    struct slopes slopes;
};

static struct box find_pixels(const struct canvas *canvas, const struct point p[3])
{
    int margin = canvas->samples == 1 ? 0 : SAMPLE_REACH;
    struct box reach = {(min_int(min_int(p[0].x, p[1].x), p[2].x) - margin + SUBPIXELS - 1) >> SUBPIXEL_BITS,
                        (min_int(min_int(p[0].y, p[1].y), p[2].y) - margin + SUBPIXELS - 1) >> SUBPIXEL_BITS,
                        ((max_int(max_int(p[0].x, p[1].x), p[2].x) + margin) >> SUBPIXEL_BITS) + 1,
                        ((max_int(max_int(p[0].y, p[1].y), p[2].y) + margin) >> SUBPIXEL_BITS) + 1};
    reach = box_intersect(reach, (struct box){0, 0, box_width(canvas->pixels), box_height(canvas->pixels)});
    if (box_empty(reach))
        return reach;
    return (struct box){reach.x0 & -BLOCK_WIDTH, reach.y0 & -BLOCK_HEIGHT,
                        (reach.x1 + BLOCK_WIDTH - 1) & -BLOCK_WIDTH,
                        (reach.y1 + BLOCK_HEIGHT - 1) & -BLOCK_HEIGHT};
}

static void set_up(struct shape *shape, const struct point p[3], int64_t area)
{
    int64_t sign = area < 0 ? -1 : 1;
    for (int k = 0; k < 3; k++) {
        const struct point *from = &p[k], *to = &p[(k + 1) % 3];
        int64_t per_x = sign * (from->y - to->y), per_y = sign * (to->x - from->x);
        bool top_left = per_x > 0 || (per_x == 0 && per_y > 0);
        shape->edges[k] = (struct edge){-per_x * from->x - per_y * from->y - !top_left, per_x, per_y};
        shape->square_falls[k] = (min_int((int)per_x, 0) + min_int((int)per_y, 0)) * (SQUARE - 1);
    }
    double scale = SUBPIXELS / (double)area, x = (double)p[0].x / SUBPIXELS, y = (double)p[0].y / SUBPIXELS;
    double per_x[2] = {(p[2].y - p[0].y) * scale, (p[0].y - p[1].y) * scale};
    double per_y[2] = {(p[0].x - p[2].x) * scale, (p[1].x - p[0].x) * scale};
    double to1 = (double)p[1].depth - p[0].depth, to2 = (double)p[2].depth - p[0].depth;
    shape->depth_per_x = to1 * per_x[0] + to2 * per_x[1];
    shape->depth_per_y = to1 * per_y[0] + to2 * per_y[1];
    shape->depth = p[0].depth - shape->depth_per_x * x - shape->depth_per_y * y;
    shape->nearest = p[0].depth > p[1].depth ? p[0].depth : p[1].depth;
    shape->nearest = p[2].depth > shape->nearest ? p[2].depth : shape->nearest;
    shape->square_rise = (float)((shape->depth_per_x + fabs(shape->depth_per_x) + shape->depth_per_y +
                                  fabs(shape->depth_per_y)) *
                                 (SQUARE - 1) / 2);
    shape->slopes.x = vf32_splat((float)x);
    shape->slopes.y = vf32_splat((float)y);
    for (int k = 0; k < 2; k++) {
        shape->slopes.per_x[k] = vf32_splat((float)per_x[k]);
        shape->slopes.per_y[k] = vf32_splat((float)per_y[k]);
    }
    for (int k = 0; k < 3; k++)
        shape->slopes.depth[k] = vf32_splat(p[k].depth);
}

/* The change over x and y pixels. Edges are divided by SUBPIXELS, rounding down, which keeps their signs. */
SIMD_INLINE struct scan scan_offset(const struct shape *shape, vi32 x, vi32 y)
{
    struct scan offset;
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        offset.edges[k] = x * (int32_t)shape->edges[k].per_x + y * (int32_t)shape->edges[k].per_y;
    offset.depth =
        vf32_from_int(x) * (float)shape->depth_per_x + vf32_from_int(y) * (float)shape->depth_per_y;
    return offset;
}

/* The values at a square's first sample, which is given in subpixels. False if the square is all outside. */
SIMD_INLINE bool enter_square(const struct shape *shape, int x, int y, struct scan *start)
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const struct edge *edge = &shape->edges[k];
        int64_t value = (edge->origin + edge->per_x * x + edge->per_y * y) >> SUBPIXEL_BITS;
        int64_t rise = (edge->per_x > 0 ? edge->per_x : 0) + (edge->per_y > 0 ? edge->per_y : 0);
        if (value + rise * (SQUARE - 1) < 0)
            return false;
        start->edges[k] = vi32_splat(value < EDGE_LIMIT ? (int32_t)value : EDGE_LIMIT);
    }
    start->depth =
        vf32_splat((float)(shape->depth + (shape->depth_per_x * x + shape->depth_per_y * y) / SUBPIXELS));
    return true;
}

/* `sweep` has its steps and its rectangle, and `start` is from enter_square. */
SIMD_INLINE vi32 scan_square(struct canvas *canvas, const struct shape *shape, struct sweep *sweep,
                             struct scan start, struct scan lanes, enum scan_mode mode, int facet)
{
    const float corner = start.depth[0] + shape->square_rise;
    if (blocks_hide(canvas, sweep->first, sweep->columns, sweep->rows,
                    corner < shape->nearest ? corner : shape->nearest))
        return (vi32){0};
    sweep->start = scan_add(start, lanes);
    const int32_t *falls = shape->square_falls;
    if (((start.edges[0][0] + falls[0]) | (start.edges[1][0] + falls[1]) | (start.edges[2][0] + falls[2])) <
        0)
        return scan_blocks(canvas, sweep, 1, mode, vi32_splat(facet));
    /* Edges that stay 0 drop out of the loop. */
    const struct sweep inside = {sweep->first,
                                 sweep->columns,
                                 sweep->rows,
                                 .start.depth = sweep->start.depth,
                                 .across.depth = sweep->across.depth,
                                 .down.depth = sweep->down.depth};
    return scan_blocks(canvas, &inside, 1, mode, vi32_splat(facet));
}

SIMD_INLINE bool scan_large(struct canvas *canvas, const struct shape *shape, enum scan_mode mode, int facet)
{
    const struct scan lanes = scan_offset(shape, block_lane_x(), block_lane_y());
    struct sweep sweep;
    sweep.across = scan_offset(shape, vi32_splat(BLOCK_WIDTH), (vi32){0});
    sweep.down = scan_offset(shape, (vi32){0}, vi32_splat(BLOCK_HEIGHT));
    const struct box box = shape->pixels;
    const int samples = canvas->samples;
    vi32 won = {0};
    for (int sample = 0; sample < samples; sample++)
        for (int y = box.y0; y < box.y1; y += SQUARE)
            for (int x = box.x0; x < box.x1; x += SQUARE) {
                struct scan start;
                if (!enter_square(shape, x * SUBPIXELS + sample_x(samples, sample),
                                  y * SUBPIXELS + sample_y(samples, sample), &start))
                    continue;
                sweep.first = &canvas->blocks[sample * canvas->plane_blocks +
                                              y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
                sweep.columns = min_int(box.x1 - x, SQUARE) / BLOCK_WIDTH;
                sweep.rows = min_int(box.y1 - y, SQUARE) / BLOCK_HEIGHT;
                won |= scan_square(canvas, shape, &sweep, start, lanes, mode, facet);
            }
    canvas_spend(canvas, 4 + box_width(box) * box_height(box) * samples / (16 * SIMD_LANES));
    return vi32_signs(won);
}

/* Takes all samples of a square together, so that each pixel is shaded once. */
static void scan_sheer(struct canvas *canvas, const struct shape *shape, int facet)
{
    const struct scan lanes = scan_offset(shape, block_lane_x(), block_lane_y());
    const struct scan outside = {.edges = {vi32_splat(-EDGE_LIMIT)}};
    struct sweep sweep = {.across = scan_offset(shape, vi32_splat(BLOCK_WIDTH), (vi32){0}),
                          .down = scan_offset(shape, (vi32){0}, vi32_splat(BLOCK_HEIGHT))};
    const struct box box = shape->pixels;
    const int samples = canvas->samples;
    for (int y = box.y0; y < box.y1; y += SQUARE)
        for (int x = box.x0; x < box.x1; x += SQUARE) {
            struct scan starts[SAMPLE_LIMIT];
            bool touched = false;
            for (int sample = 0; sample < samples; sample++) {
                struct scan start = outside;
                bool enters = enter_square(shape, x * SUBPIXELS + sample_x(samples, sample),
                                           y * SUBPIXELS + sample_y(samples, sample), &start);
                starts[sample] = enters ? scan_add(start, lanes) : outside;
                touched |= enters;
            }
            sweep.first = &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
            sweep.columns = min_int(box.x1 - x, SQUARE) / BLOCK_WIDTH;
            sweep.rows = min_int(box.y1 - y, SQUARE) / BLOCK_HEIGHT;
            if (touched)
                sheer_scan(canvas, &sweep, starts, facet);
        }
    canvas_spend(canvas, 4 + box_width(box) * box_height(box) * samples / (16 * SIMD_LANES));
}

static void count_piece(struct canvas *canvas, int triangle, const struct point p[3])
{
    const int facing = facing_of(canvas->stencil->facings, triangle);
    struct peg pegs[3];
    for (int k = 0; k < 3; k++)
        pegs[k] = (struct peg){p[k].x, p[k].y, p[k].depth};
    struct wall wall;
    if (wall_init(&wall, pegs[0], pegs[1], pegs[2], canvas->subject.placement.mirrored ? -facing : facing))
        stencil_wall(canvas, &wall, 0, 0);
}

/* Draws the whole of one of the patch's triangles, or a piece of it. */
static void draw_piece(struct canvas *canvas, int triangle, const struct point p[3])
{
    int64_t area =
        (int64_t)(p[1].x - p[0].x) * (p[2].y - p[0].y) - (int64_t)(p[2].x - p[0].x) * (p[1].y - p[0].y);
    bool back = (area > 0) != canvas->subject.placement.mirrored;
    if (!area || (back && !canvas->two_sided))
        return;
    struct shape shape;
    shape.pixels = find_pixels(canvas, p);
    if (box_empty(shape.pixels))
        return;
    if (canvas->pass == PASS_COUNTED) {
        count_piece(canvas, triangle, p);
        return;
    }
    set_up(&shape, p, area);
    shape.slopes.back = vi32_splat(-back);
    const float *const blends[] = {p[0].blend, p[1].blend, p[2].blend};
    const int facet = canvas->facet_count;
    if (canvas->pass == PASS_DEPTH) {
        scan_large(canvas, &shape, SCAN_SOUND, 0);
    } else if (canvas->pass == PASS_HIDING) {
        scan_large(canvas, &shape, SCAN_WATCH, 0);
    } else if (canvas->pass == PASS_OPAQUE) {
        if (canvas->overtaken ? scan_large(canvas, &shape, SCAN_WATCH, facet)
                              : scan_large(canvas, &shape, SCAN_TAKE, facet))
            facets_add_piece(canvas, triangle, &shape.slopes, blends);
    } else {
        facets_add_piece(canvas, triangle, &shape.slopes, blends);
        scan_sheer(canvas, &shape, facet);
    }
}

/* Starts again from the mesh in double precision: a floor's far corners say little about its near part. */
static void draw_clipped(struct canvas *canvas, int triangle, const struct point whole[3],
                         const bool usable[3])
{
    struct vector positions[3];
    cluster_triangle(canvas->patch.cluster, triangle, positions);
    struct clip_corner corners[CLIP_LIMIT];
    for (int k = 0; k < 3; k++) {
        corners[k] = (struct clip_corner){.at = placement_apply(&canvas->subject.placement, positions[k]),
                                          .kept = usable[k] ? k : -1};
        corners[k].blend[k] = 1;
    }
    int count = clip_triangle(canvas->frame, corners);
    struct point points[CLIP_LIMIT];
    for (int i = 0; i < count; i++) {
        struct point *point = &points[i];
        if (corners[i].kept >= 0) {
            *point = whole[corners[i].kept];
            continue;
        }
        clip_project(canvas->frame, corners[i].at, &point->x, &point->y, &point->depth);
        point->x += canvas->centre_x;
        point->y += canvas->centre_y;
        memcpy(point->blend, corners[i].blend, sizeof point->blend);
    }
    for (int i = 2; i < count; i++)
        draw_piece(canvas, triangle, (const struct point[]){points[0], points[i - 1], points[i]});
}

void large_draw(struct canvas *canvas, int triangle)
{
    struct point points[3];
    bool usable[3];
    for (int k = 0; k < 3; k++) {
        int vertex = cluster_corners(canvas->patch.cluster, k)[triangle];
        const quad *screen = &canvas->patch.screen[vertex];
        int32_t fields[4];
        memcpy(fields, screen, sizeof fields);
        points[k] = (struct point){
            fields[SCREEN_X], fields[SCREEN_Y], (*screen)[SCREEN_DEPTH], {k == 0, k == 1, k == 2}};
        usable[k] = fields[SCREEN_OUTSIDE] >= 0;
    }
    if (usable[0] && usable[1] && usable[2])
        draw_piece(canvas, triangle, points);
    else
        draw_clipped(canvas, triangle, points, usable);
}
