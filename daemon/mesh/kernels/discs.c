/*
 * A node's points are projected and lit a vector at a time, and then each is stamped on the blocks around it.
 * A small disc always takes the same number of blocks, wherever it lies, so no branch depends on a point.
 */
#include "mesh/kernels/discs.h"

#include "mesh/kernels/hidden.h"
#include "mesh/kernels/layers.h"
#include "mesh/kernels/pbr.h"
#include "mesh/kernels/pixels.h"
#include "mesh/kernels/scan.h"
#include "mesh/wires.h"

/* Wider discs are cut to the bin one by one. */
#define MOST_FIXED_COLUMNS 4

/* A vector of points. Coordinates count from the centre of the bin's first pixel. */
struct discs {
    vf32 x, y, radius;
    vf32 depth, curve; /* at a squared distance s from the centre: depth + curve * (radius^2 - s) */
    vi32 colors;
    vu32 normals;
    struct triple position;
    unsigned lanes; /* those that touch the bin */
};

/* One thread's state while it draws one cloud in one bin. */
struct press {
    struct canvas *canvas;
    const struct clouds *clouds;
    const struct cloud_place *place;
    float normal_to_view[3][3];
    uint32_t tint;
    bool lit;
    int columns, rows;                /* of blocks */
    const struct cloud_node *waiting; /* it is drawn once the next is known, which is fetched meanwhile */
};

/* From a node's steps to the bin. */
struct lens {
    float to_view[3][4];
    float radius, focal, bulge, near, centre_x, centre_y, right, bottom;
};

static struct lens make_lens(const struct press *press, const struct cloud_node *node)
{
    const struct canvas *canvas = press->canvas;
    const struct placement *placement = &press->place->placement;
    struct lens lens = {.radius = (float)(node->radius * press->place->scale),
                        .focal = (float)canvas->frame->focal,
                        .bulge = (float)cloud_bulge(canvas->frame, 1),
                        .near = (float)canvas->frame->near,
                        .centre_x = (float)canvas->centre_x / SUBPIXELS,
                        .centre_y = (float)canvas->centre_y / SUBPIXELS,
                        .right = (float)box_width(canvas->pixels) - 0.5F,
                        .bottom = (float)box_height(canvas->pixels) - 0.5F};
    for (int k = 0; k < 4; k++) {
        float column[3];
        vector_to_floats(k < 3 ? vector_scale(placement->columns[k], node->size[k] * (1.0 / CLOUD_STEPS))
                               : placement_apply(placement, vector_of_floats(node->low)),
                         column);
        for (int row = 0; row < 3; row++)
            lens.to_view[row][k] = column[row];
    }
    return lens;
}

SIMD_INLINE vf32 apply_row(const float row[4], struct triple p)
{
    return (p.x * row[0] + p.y * row[1]) + (p.z * row[2] + row[3]);
}

/* A point that is not finite touches nothing. */
SIMD_INLINE void project(struct discs *discs, const struct press *press, const struct lens *lens,
                         const struct cloud_node *node, int first, bool perspective)
{
    const struct cloud_group *group = &node->groups[first / CLOUD_GROUP];
    const vu32 xy = vu32_load(&group->xy[first % CLOUD_GROUP]);
    const vu32 rest = vu32_load(&group->z_normal[first % CLOUD_GROUP]);
    const struct triple steps = {vf32_from_int((vi32)(xy & 0xffff)), vf32_from_int((vi32)(xy >> 16)),
                                 vf32_from_int((vi32)(rest & 0xffff))};
    const struct triple at = {apply_row(lens->to_view[0], steps), apply_row(lens->to_view[1], steps),
                              apply_row(lens->to_view[2], steps)};
    const vf32 zoom = perspective ? 1 / at.z : vf32_splat(1), scale = zoom * lens->focal;
    const vf32 x = at.x * scale + lens->centre_x, y = at.y * scale + lens->centre_y;
    const vf32 radius =
        vf32_clamp(zoom * lens->radius, press->place->least_radius, press->place->most_radius);
    const vi32 colors = (vi32)vu32_load(&group->colors[first % CLOUD_GROUP]);
    /* The last group is padded with clear points. */
    const vi32 touches = (x + radius > -0.5F) & (x - radius < lens->right) & (y + radius > -0.5F) &
                         (y - radius < lens->bottom) & (at.z >= lens->near) & ((colors & OPAQUE) != 0);
    discs->x = (vf32)((vi32)x & touches);
    discs->y = (vf32)((vi32)y & touches);
    discs->radius = (vf32)((vi32)radius & touches);
    discs->depth = perspective ? zoom : -at.z;
    discs->curve = zoom * lens->bulge / radius;
    discs->colors = colors;
    discs->normals = rest >> 16;
    discs->position = at;
    discs->lanes = vi32_signs(touches);
}

SIMD_INLINE struct triple unpack_color(vi32 colors)
{
    const struct triple bytes = {vf32_from_int(colors >> 16 & 255), vf32_from_int(colors >> 8 & 255),
                                 vf32_from_int(colors & 255)};
    return triple_scale(bytes, vf32_splat(1 / 255.0F));
}

/* A point is lit on the side that is seen. */
SIMD_INLINE void face(struct surface *surface, const struct press *press, const struct discs *discs)
{
    const vf32 sum = vf32_from_int((vi32)(discs->normals & 255) - CLOUD_NORMAL_STEPS);
    const vf32 difference = vf32_from_int((vi32)(discs->normals >> 8) - CLOUD_NORMAL_STEPS);
    const vf32 x = sum + difference, y = sum - difference;
    const vf32 z = 2 * CLOUD_NORMAL_STEPS - vf32_abs(x) - vf32_abs(y);
    const float(*rows)[3] = press->normal_to_view;
    const struct triple normal =
        triple_madd(triple_splat(rows[0]), x,
                    triple_madd(triple_splat(rows[1]), y, triple_scale(triple_splat(rows[2]), z)));
    surface->position = discs->position;
    surface->eye = lighting_toward_eye(press->canvas->frame->perspective, discs->position);
    surface->normal =
        triple_scale(normal, vf32_flip(triple_inverse_length(normal), triple_dot(normal, surface->eye)));
    surface->specular = vf32_splat(press->place->instance->material->specular);
    surface->shininess = vf32_splat(press->place->instance->material->shininess);
}

static void light(const struct press *press, struct discs *run, int count)
{
    struct canvas *canvas = press->canvas;
    const struct frame *frame = canvas->frame;
    const struct material *material = press->place->instance->material;
    struct surface surfaces[RUN_LENGTH];
    struct texel tints[RUN_LENGTH];
    struct triple colors[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        face(&surfaces[i], press, &run[i]);
        tints[i].color = unpack_color(run[i].colors);
    }
    canvas->frame = &press->clouds->frame;
    if (material->shading == SHADING_PBR) {
        pbr_shade(canvas, &(struct pbr_input){material, surfaces, .tints = tints, .count = count}, colors);
    } else {
        lighting_run(canvas, surfaces, count, true);
        for (int i = 0; i < count; i++)
            colors[i] =
                lighting_apply(&surfaces[i], triple_mul(tints[i].color, triple_splat(material->color)));
    }
    canvas->frame = frame;
    for (int i = 0; i < count; i++)
        run[i].colors = pack_color(colors[i], vf32_splat(255)) & (run[i].colors | ~OPAQUE);
}

SIMD_INLINE vi32 tint_colors(vi32 colors, uint32_t tint)
{
    vu32 tinted = {0};
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += 8)
        tinted |= layers_scale((vu32)colors >> shift & 255, vu32_splat(tint >> shift & 255)) << shift;
    return (vi32)tinted;
}

/* One disc, from the centre of the first pixel of the first block that it is stamped on. */
struct blot {
    struct block *first;
    float x, y, square, depth, curve;
    int32_t color;
};

SIMD_INLINE void stamp_plane(struct canvas *canvas, struct blot blot, int columns, int rows,
                             ptrdiff_t row_blocks, bool sheer)
{
    const vf32 left = vf32_from_int(block_lane_x()) - blot.x, top = vf32_from_int(block_lane_y()) - blot.y;
    const vi32 color = vi32_splat(blot.color);
    const vf32 row_step = vf32_from_int(vi32_splat(BLOCK_HEIGHT));
    vf32 y = top;
#pragma GCC unroll 3
    for (int row = 0; row < rows; row++, y += row_step, blot.first += row_blocks) {
        const vf32 outside_row = vf32_madd(y, y, vf32_splat(-blot.square));
        vf32 x = left;
#pragma GCC unroll 4
        for (int column = 0; column < columns; column++, x += BLOCK_WIDTH) {
            struct block *block = &blot.first[column];
            const vf32 outside = vf32_madd(x, x, outside_row);
            const vf32 depth = vf32_madd(outside, vf32_splat(-blot.curve), vf32_splat(blot.depth));
            const vf32 before = block->depth;
            const vi32 wins = (vi32)outside & (depth > before);
            if (!sheer) {
                block->depth = vf32_select(wins, depth, before);
                block->word = vi32_select(wins, color, block->word);
            } else if (vi32_signs(wins)) {
                layers_add(canvas, block, wins >> 31, depth, color);
            }
        }
    }
}

/* Every disc of the vector fits `columns` by `rows` blocks. At the bin's sides these are moved inward. */
SIMD_INLINE void stamp_small(const struct press *press, const struct discs *discs, vi32 left, vi32 top,
                             int columns, int rows, int samples)
{
    struct canvas *canvas = press->canvas;
    const ptrdiff_t row_blocks = canvas->row_blocks, plane = canvas->plane_blocks;
    const vi32 column = vi32_min(left >> 2, vi32_splat(press->columns - columns));
    const vi32 row = vi32_min(top >> (BLOCK_HEIGHT - 1), vi32_splat(press->rows - rows));
    const vi32 firsts = vi32_dot16(vi32_pair16(column, row), vi32_splat(1 | (int32_t)row_blocks << 16));
    const vf32 x = discs->x - vf32_from_int(column * BLOCK_WIDTH),
               y = discs->y - vf32_from_int(row * BLOCK_HEIGHT);
    const vf32 squares = discs->radius * discs->radius;
    for (unsigned lanes = discs->lanes; lanes; lanes &= lanes - 1) {
        const int i = __builtin_ctz(lanes);
#pragma GCC unroll 4
        for (int sample = 0; sample < samples; sample++) {
            const struct blot blot = {&canvas->blocks[firsts[i] + sample * plane],
                                      x[i] - (float)sample_x(samples, sample) / SUBPIXELS,
                                      y[i] - (float)sample_y(samples, sample) / SUBPIXELS,
                                      squares[i],
                                      discs->depth[i],
                                      discs->curve[i],
                                      discs->colors[i]};
            stamp_plane(canvas, blot, columns, rows, row_blocks, false);
        }
    }
}

/* A disc of any size and alpha, which lies within these pixels. */
static void stamp_any(const struct press *press, const struct discs *discs, int i, struct box box)
{
    struct canvas *canvas = press->canvas;
    const int column = box.x0 / BLOCK_WIDTH, row = box.y0 / BLOCK_HEIGHT, samples = canvas->samples;
    const int columns = min_int((box.x1 + BLOCK_WIDTH - 1) / BLOCK_WIDTH, press->columns) - column;
    const int rows = min_int((box.y1 + BLOCK_HEIGHT - 1) / BLOCK_HEIGHT, press->rows) - row;
    if (columns <= 0 || rows <= 0)
        return;
    const int left = column * BLOCK_WIDTH, top = row * BLOCK_HEIGHT;
    const uint32_t alpha = (uint32_t)discs->colors[i] >> 24;
    const int32_t color =
        alpha == 255 ? discs->colors[i] : tint_colors(discs->colors, alpha * 0x10101 | 0xff000000)[i];
    for (int sample = 0; sample < samples && alpha && !canvas->error; sample++) {
        const struct blot blot = {
            &canvas->blocks[sample * canvas->plane_blocks + row * canvas->row_blocks + column],
            discs->x[i] - (float)left - (float)sample_x(samples, sample) / SUBPIXELS,
            discs->y[i] - (float)top - (float)sample_y(samples, sample) / SUBPIXELS,
            discs->radius[i] * discs->radius[i],
            discs->depth[i],
            discs->curve[i],
            color};
        if (alpha == 255)
            stamp_plane(canvas, blot, columns, rows, canvas->row_blocks, false);
        else
            stamp_plane(canvas, blot, columns, rows, canvas->row_blocks, true);
        canvas_spend(canvas, 1 + (size_t)columns * rows / (alpha == 255 ? 8 : 1));
    }
}

SIMD_INLINE void stamp_vector(const struct press *press, const struct discs *discs, int samples)
{
    const vf32 reach = discs->radius + (samples == 1 ? 0 : (float)SAMPLE_REACH / SUBPIXELS);
    const vi32 left = vi32_max(vf32_round(discs->x - reach + 0.5F), (vi32){0});
    const vi32 top = vi32_max(vf32_round(discs->y - reach + 0.5F), (vi32){0});
    /* The most pixels on a side of any of them, and the most blocks that those can straddle. */
    const int side = vi32_greatest(vf32_round(reach * 2 + 0.501F));
    const int columns = (side + 2 * BLOCK_WIDTH - 2) / BLOCK_WIDTH;
    const int rows = (side + 2 * BLOCK_HEIGHT - 2) / BLOCK_HEIGHT;
    const bool sheer = vi32_signs((discs->colors & OPAQUE) != OPAQUE) & discs->lanes;
    if (sheer || columns > MOST_FIXED_COLUMNS) {
        for (unsigned lanes = discs->lanes; lanes; lanes &= lanes - 1) {
            const int i = __builtin_ctz(lanes);
            stamp_any(press, discs, i,
                      (struct box){left[i], top[i], (int)(discs->x[i] + reach[i] + 1),
                                   (int)(discs->y[i] + reach[i] + 1)});
        }
    } else if (columns <= 2 && rows <= 2) {
        stamp_small(press, discs, left, top, 2, 2, samples);
    } else if (columns <= 2 && rows == 3) {
        stamp_small(press, discs, left, top, 2, 3, samples);
    } else if (columns <= 2) {
        stamp_small(press, discs, left, top, 2, rows, samples);
    } else if (columns == 3) {
        stamp_small(press, discs, left, top, 3, rows, samples);
    } else {
        stamp_small(press, discs, left, top, MOST_FIXED_COLUMNS, rows, samples);
    }
}

/* Memory that will soon be read. Asking for all of it at once would stall as long as reading it. */
struct fetch {
    const char *at, *end;
};

SIMD_INLINE void fetch_lines(struct fetch *fetch, int count)
{
    for (; count > 0 && fetch->at < fetch->end; count--, fetch->at += 64)
        __builtin_prefetch(fetch->at);
}

static void draw_run(const struct press *press, struct discs *run, int count, struct fetch *fetch)
{
    struct canvas *canvas = press->canvas;
    if (press->lit)
        light(press, run, count);
    for (int i = 0; i < count; i++) {
        fetch_lines(fetch, 3);
        if (press->tint != UINT32_MAX)
            run[i].colors = tint_colors(run[i].colors, press->tint);
        if (canvas->samples == 1)
            stamp_vector(press, &run[i], 1);
        else
            stamp_vector(press, &run[i], SAMPLE_LIMIT);
    }
    canvas->drawn = true;
    canvas_spend(canvas, (size_t)count * canvas->samples * 8);
}

static void draw_node(const struct press *press, const struct cloud_node *node, const struct cloud_node *next)
{
    const struct lens lens = make_lens(press, node);
    struct fetch fetch = {(const char *)next->groups,
                          (const char *)&next->groups[(next->count + CLOUD_GROUP - 1) / CLOUD_GROUP]};
    const bool perspective = press->canvas->frame->perspective;
    for (int first = 0; first < node->count && !press->canvas->error;) {
        struct discs run[RUN_LENGTH];
        int count = 0;
        for (; first < node->count && count < RUN_LENGTH; first += SIMD_LANES) {
            project(&run[count], press, &lens, node, first, perspective);
            count += run[count].lanes != 0;
        }
        if (count)
            draw_run(press, run, count, &fetch);
    }
    fetch_lines(&fetch, 32);
    canvas_spend(press->canvas, node->count / SIMD_LANES);
}

static bool visit_node(void *data, const struct cloud_sight *sight)
{
    struct press *press = data;
    struct canvas *canvas = press->canvas;
    const struct box bin = canvas->pixels, box = sight->pixels;
    const struct box own = {box.x0 - bin.x0, box.y0 - bin.y0, box.x1 - bin.x0, box.y1 - bin.y0};
    canvas_spend(canvas, 16);
    if (canvas->error || (!canvas->frame->view->exhaustive && box_hides(canvas, own, sight->depth)))
        return false;
    if (sight->drawn && press->waiting)
        draw_node(press, press->waiting, sight->node);
    if (sight->drawn)
        press->waiting = sight->node;
    return true;
}

void discs_draw(struct canvas *canvas, const struct clouds *clouds)
{
    for (size_t i = 0; i < clouds->count && !canvas->error; i++) {
        const struct cloud_place *place = &clouds->places[i];
        const struct material *material = place->instance->material;
        canvas_spend(canvas, 1);
        if (box_empty(box_intersect(place->pixels, canvas->pixels)))
            continue;
        struct press press = {.canvas = canvas,
                              .clouds = clouds,
                              .place = place,
                              .lit = material->shading != SHADING_UNLIT &&
                                     mesh_cloud(place->instance->mesh)->has_normals,
                              .columns = canvas->frame->bin_size / BLOCK_WIDTH,
                              .rows = canvas->frame->bin_size / BLOCK_HEIGHT};
        press.tint = wire_color(material->color) | (press.lit ? 0xffffff : 0);
        for (int k = 0; k < 3; k++)
            vector_to_floats(place->placement.normal_rows[k], press.normal_to_view[k]);
        cloud_walk(place, canvas->pixels, visit_node, &press);
        if (press.waiting)
            draw_node(&press, press.waiting, press.waiting);
    }
}
