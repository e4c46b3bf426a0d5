/* Takes one bin through the stages. */
#include "mesh/kernels/canvas.h"

#include "mesh/clip.h"
#include "mesh/kernels/facets.h"
#include "mesh/kernels/hidden.h"
#include "mesh/kernels/stencil.h"
#include "mesh/kernels/strokes.h"
#include "mesh/kernels/veil.h"

/* The most facets that one cluster can make, and one that is written but not used. */
#define CLUSTER_FACETS (CLUSTER_TRIANGLES * (CLIP_LIMIT - 2) + 1)

static void begin(struct canvas *canvas, const struct frame *frame, int bin, struct work *work)
{
    const struct view *view = frame->view;
    int size = frame->bin_size, x = bin % frame->bin_columns * size, y = bin / frame->bin_columns * size;
    canvas->frame = frame;
    canvas->pixels = (struct box){x, y, min_int(x + size, view->width), min_int(y + size, view->height)};
    canvas->centre_x = (view->width - 1 - 2 * x) * (SUBPIXELS / 2);
    canvas->centre_y = (view->height - 1 - 2 * y) * (SUBPIXELS / 2);
    canvas->samples = view->samples;
    canvas->exhaustive = view->exhaustive;
    canvas->row_blocks = size / BLOCK_WIDTH + 1;
    canvas->plane_blocks = canvas->row_blocks * (size / BLOCK_HEIGHT);
    canvas->subject.instance = NULL;
    canvas->drawn = false;
    facets_reset(canvas);
    canvas->blending = canvas->has_blended = false;
    canvas->layers = NULL;
    canvas->crowded = false;
    canvas->work = work;
    canvas->effort = 0;
    canvas->error = 0;

    /* Starting at the far plane's depth clips to it exactly, at no cost. */
    const vf32 far = vf32_splat((float)frame_depth(frame, frame->far));
    const vi32 word = frame->depth_only ? (vi32)far : (vi32){0};
    for (int i = 0, count = canvas->samples * canvas->plane_blocks; i < count; i++) {
        canvas->blocks[i].depth = far;
        canvas->blocks[i].word = word;
    }
}

/* In the bin's own coordinates. */
static struct box visit_box(const struct canvas *canvas, const struct visit *visit)
{
    const struct box bin = canvas->pixels;
    const struct box box = box_intersect((struct box){visit->x0, visit->y0, visit->x1, visit->y1}, bin);
    return (struct box){box.x0 - bin.x0, box.y0 - bin.y0, box.x1 - bin.x0, box.y1 - bin.y0};
}

static void free_facets(struct canvas *canvas)
{
    canvas->crowded |= canvas->scouting;
    (canvas->scouting ? facets_reset : pixels_shade)(canvas);
}

static void draw_cluster(struct canvas *canvas, const struct visit *visit)
{
    const struct instance *instance = &canvas->frame->view->instances[visit->instance];
    const bool depth_only = canvas->frame->depth_only;
    canvas->pass = material_pass(instance->material, depth_only);
    if ((canvas->pass == PASS_BLENDED) != canvas->blending) {
        canvas->has_blended = true;
        canvas_spend(canvas, 1);
        return;
    }
    canvas->two_sided = depth_only || material_has_backs(instance->material);
    if (canvas->facet_count + CLUSTER_FACETS > FACET_LIMIT)
        free_facets(canvas);
    if (canvas->error)
        return;
    const uint64_t rank =
        (uint64_t)visit->instance << 32 | (canvas->frame->view->crowded ? visit->cluster : 0);
    canvas->overtaken = rank < canvas->last_rank;
    if (!canvas->overtaken)
        canvas->last_rank = rank;
    if (!canvas->subject.instance || instance != canvas->subject.instance)
        vertices_place(canvas, instance);
    vertices_project(canvas, &instance->mesh->clusters[visit->cluster]);
    int before = canvas->facet_count;
    triangles_draw(canvas);
    if (depth_only || canvas->blending) {
        canvas->facet_count = before; /* no sample waits for them */
    } else if (canvas->facet_count > before) {
        facets_note(canvas, before);
        canvas->waiting = box_union(canvas->waiting, visit_box(canvas, visit));
    }
}

/* A bin's instances and clusters lie all over memory, and each is needed to find the next thing. */
SIMD_INLINE void prefetch_records(const struct instance *instances, const struct visit *const *visits,
                                  int count)
{
    if (count > 4) {
        __builtin_prefetch(&instances[visits[4]->instance]);
        __builtin_prefetch(instances[visits[4]->instance].transform[1]);
        __builtin_prefetch(&instances[visits[4]->instance].transform[2][3]);
    }
    if (count > 2) {
        const struct instance *later = &instances[visits[2]->instance];
        __builtin_prefetch(later->material);
        __builtin_prefetch(&later->material->wireframe);
        __builtin_prefetch(&later->mesh->clusters[visits[2]->cluster]);
    }
}

/* False as soon as a tie has gone to the wrong instance. */
static bool draw_visits(struct canvas *canvas, const struct visit *const *visits, int count)
{
    const struct instance *instances = canvas->frame->view->instances;
    for (int i = 0; i < count && !canvas->error; i++) {
        prefetch_records(instances, &visits[i], count - i);
        if (box_hides(canvas, visit_box(canvas, visits[i]), visits[i]->depth)) {
            canvas_spend(canvas, 16);
            continue;
        }
        const struct visit *next = visits[min_int(i + 1, count - 1)];
        canvas->upcoming = &instances[next->instance].mesh->clusters[next->cluster];
        canvas->overtaken = canvas->tied = false;
        draw_cluster(canvas, visits[i]);
        if (canvas->overtaken && canvas->tied && !canvas->frame->depth_only)
            return false;
    }
    return true;
}

static void draw_in_scene_order(struct canvas *canvas, const struct bins *bins, int bin)
{
    struct lineup *lineup = &canvas->lineup;
    canvas->last_rank = 0;
    lineup_start(lineup, bins, bin);
    for (int count; !canvas->error && (count = lineup_refill(lineup));)
        draw_visits(canvas, lineup->in_scene_order, count);
}

/* What is near then hides the rest before it is transformed. False if only the scene's order will do. */
static bool draw_front_to_back(struct canvas *canvas, const struct bins *bins, int bin)
{
    struct lineup *lineup = &canvas->lineup;
    canvas->last_rank = 0;
    lineup_start(lineup, bins, bin);
    for (int count; !canvas->error && (count = lineup_refill(lineup));) {
        lineup_sort(lineup, count);
        if (!draw_visits(canvas, lineup->sorted, count))
            return false;
    }
    return true;
}

static void draw_opaque(struct canvas *canvas, const struct bins *bins, int bin, struct work *work)
{
    begin(canvas, bins->frame, bin, work);
    if (!draw_front_to_back(canvas, bins, bin) && !canvas->error) {
        begin(canvas, bins->frame, bin, work);
        draw_in_scene_order(canvas, bins, bin);
    }
}

/* Translucent fragments are shaded as they come, so with volumes a first round finds their depths. */
static void draw_blended(struct canvas *canvas, const struct bins *bins, int bin)
{
    canvas->blending = true;
    if (bins->frame->volumes) {
        stencil_clear(canvas);
        canvas->scouting = true;
        draw_in_scene_order(canvas, bins, bin);
        canvas->scouting = false;
        stencil_count_peeled(canvas, bin);
    }
    draw_in_scene_order(canvas, bins, bin);
}

static int draw_bin(struct scratch *scratch, const struct bins *bins, int bin, struct sheet *sheet,
                    struct work *work)
{
    struct canvas *canvas = scratch->canvas;
    canvas->scratch = scratch;
    canvas->budget = bins->budget;
    canvas->scouting = bins->frame->volumes;
    draw_opaque(canvas, bins, bin, work);
    if (canvas->scouting)
        stencil_count_opaque(canvas, bin);
    canvas->scouting = false;
    if (canvas->crowded && !canvas->error)
        draw_opaque(canvas, bins, bin, work);
    if (canvas->error)
        return canvas->error;
    pixels_shade(canvas);
    strokes_draw(canvas, bins->lines, bin);
    if (canvas->has_blended && !canvas->error)
        draw_blended(canvas, bins, bin);
    veil_draw(canvas, bins->sprites, bin);
    if (canvas->error)
        return canvas->error;
    return canvas->drawn ? resolve_bin(canvas, sheet) : 0;
}

static int draw_depths(void *memory, const struct bins *bins, int bin, const struct depth_map *map,
                       struct work *work)
{
    struct canvas *canvas = memory;
    canvas->scouting = false;
    begin(canvas, bins->frame, bin, work);
    draw_front_to_back(canvas, bins, bin);
    resolve_depths(canvas, map);
    return canvas->error;
}

/* The furthest depth in a box of the bin's pixels. */
static float furthest_in(const struct canvas *canvas, struct box box)
{
    const int columns = (box_width(box) + BLOCK_WIDTH - 1) / BLOCK_WIDTH;
    const struct block *plane = &canvas->blocks[box.x0 / BLOCK_WIDTH];
    vf32 least = vf32_splat(INFINITY);
    for (int sample = 0; sample < canvas->samples; sample++, plane += canvas->plane_blocks)
        for (int row = box.y0 / BLOCK_HEIGHT; row * BLOCK_HEIGHT < box.y1; row++) {
            const struct block *blocks = plane + (size_t)row * canvas->row_blocks;
            vf32 of_row = blocks[0].depth;
#pragma GCC unroll 4
            for (int column = 1; column < columns; column++)
                of_row = vf32_min(of_row, blocks[column].depth);
            least = vf32_min(least, of_row);
        }
    float furthest = least[0];
    for (int lane = 1; lane < SIMD_LANES; lane++)
        furthest = least[lane] < furthest ? least[lane] : furthest;
    return furthest;
}

/* Brings the bin's cells up to date, and gives the furthest. */
static float note_curtain(struct canvas *canvas, const struct curtain *curtain)
{
    const struct box bin = canvas->pixels;
    float furthest = INFINITY;
    for (int y = 0; y < box_height(bin); y += CURTAIN_CELL)
        for (int x = 0; x < box_width(bin); x += CURTAIN_CELL) {
            const float depth =
                furthest_in(canvas, (struct box){x, y, min_int(x + CURTAIN_CELL, box_width(bin)),
                                                 min_int(y + CURTAIN_CELL, box_height(bin))});
            *curtain_cell(curtain, (bin.x0 + x) / CURTAIN_CELL, (bin.y0 + y) / CURTAIN_CELL) = depth;
            furthest = depth < furthest ? depth : furthest;
        }
    canvas_spend(canvas, 128);
    return furthest;
}

static void draw_occluder(struct canvas *canvas, const struct instance *instance,
                          const struct cluster *cluster)
{
    canvas->pass = PASS_HIDING;
    canvas->two_sided = material_has_backs(instance->material);
    canvas->overtaken = canvas->tied = false;
    canvas->upcoming = cluster;
    if (instance != canvas->subject.instance)
        vertices_place(canvas, instance);
    vertices_project(canvas, cluster);
    triangles_draw(canvas);
}

/* Occluders are large, and so is the cost of finding one hidden. After the first, one number may tell. */
static int draw_curtain(void *memory, const struct bins *bins, int bin, const struct curtain *curtain,
                        struct work *work)
{
    struct canvas *canvas = memory;
    struct lineup *lineup = &canvas->lineup;
    canvas->scouting = false;
    begin(canvas, bins->frame, bin, work);
    float furthest = -INFINITY;
    bool noted = false;
    lineup_start(lineup, bins, bin);
    for (int count; !canvas->error && (count = lineup_refill(lineup));) {
        lineup_sort(lineup, count);
        for (int i = 0; i < count && !canvas->error; i++) {
            const struct visit *visit = lineup->sorted[i];
            const struct instance *instance = &bins->frame->view->instances[visit->instance];
            const struct cluster *cluster = &instance->mesh->clusters[visit->cluster];
            canvas_spend(canvas, 16);
            if (visit->depth < furthest ||
                (visit->x1 - visit->x0) * (visit->y1 - visit->y0) < OCCLUDER_PIXELS * cluster->triangle_count)
                continue;
            if (!box_hides(canvas, visit_box(canvas, visit), visit->depth)) {
                draw_occluder(canvas, instance, cluster);
                noted = false;
            } else if (!noted) {
                furthest = note_curtain(canvas, curtain);
                noted = true;
            }
        }
    }
    if (!noted)
        note_curtain(canvas, curtain);
    return canvas->error;
}

const struct raster_kernels SIMD_NAME(raster_kernels) = {sizeof(struct canvas), draw_bin, draw_depths,
                                                         draw_curtain};
