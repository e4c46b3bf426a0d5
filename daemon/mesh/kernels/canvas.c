/* Takes one bin through the stages. */
#include "mesh/kernels/canvas.h"

#include "mesh/clip.h"
#include "mesh/kernels/facets.h"
#include "mesh/kernels/strokes.h"

#define CACHE_LINE 64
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
    canvas->row_blocks = size / BLOCK_WIDTH + 1;
    canvas->plane_blocks = canvas->row_blocks * (size / BLOCK_HEIGHT);
    canvas->subject.instance = NULL;
    canvas->drawn = false;
    facets_reset(canvas);
    canvas->blending = canvas->has_blended = false;
    canvas->layers = NULL;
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

static void draw_cluster(struct canvas *canvas, struct visit visit)
{
    const struct instance *instance = &canvas->frame->view->instances[visit.instance];
    const bool depth_only = canvas->frame->depth_only;
    canvas->pass = material_pass(instance->material, depth_only);
    if ((canvas->pass == PASS_BLENDED) != canvas->blending) {
        canvas->has_blended = true;
        canvas_spend(canvas, 1);
        return;
    }
    canvas->two_sided = depth_only || material_has_backs(instance->material);
    if (canvas->facet_count + CLUSTER_FACETS > FACET_LIMIT)
        pixels_shade(canvas);
    if (canvas->error)
        return;
    if (!canvas->subject.instance || instance != canvas->subject.instance)
        vertices_place(canvas, instance);
    vertices_project(canvas, &instance->mesh->clusters[visit.cluster]);
    int before = canvas->facet_count;
    triangles_draw(canvas);
    if (depth_only || canvas->blending)
        canvas->facet_count = before; /* no sample waits for them */
    else if (canvas->facet_count > before)
        facets_note(canvas, before);
}

static void draw_visits(struct canvas *canvas, const struct visit *visits, size_t count)
{
    const struct instance *instances = canvas->frame->view->instances;
    for (size_t i = 0; i < count && !canvas->error; i++) {
        /* A bin's instances and clusters lie all over memory, and each is needed to find the next thing. */
        if (i + 4 < count) {
            __builtin_prefetch(&instances[visits[i + 4].instance]);
            __builtin_prefetch(instances[visits[i + 4].instance].transform[1]);
            __builtin_prefetch(&instances[visits[i + 4].instance].transform[2][3]);
        }
        if (i + 2 < count) {
            const struct instance *later = &instances[visits[i + 2].instance];
            __builtin_prefetch(later->material);
            __builtin_prefetch(&later->mesh->clusters[visits[i + 2].cluster]);
        }
        if (i + 1 < count) {
            const struct cluster *next =
                &instances[visits[i + 1].instance].mesh->clusters[visits[i + 1].cluster];
            for (int k = 0; k < STREAM_NORMAL * next->vertex_count; k += CACHE_LINE / sizeof(float))
                __builtin_prefetch(&next->streams[k]);
            for (int k = 0; k < 3 * next->triangle_count; k += CACHE_LINE / sizeof(uint16_t))
                __builtin_prefetch(&next->corners[k]);
        }
        draw_cluster(canvas, visits[i]);
    }
}

static void draw_stretches(struct canvas *canvas, const struct bins *bins, int bin)
{
    for (int i = 0; i < bins->stretch_count; i++) {
        const struct stretch *stretch = &bins->stretches[i];
        size_t count = stretch_visit_count(stretch, bin);
        if (count)
            draw_visits(canvas, &stretch->visits[stretch->starts[bin]], count);
    }
}

static int draw_bin(struct scratch *scratch, const struct bins *bins, int bin, struct sheet *sheet,
                    struct work *work)
{
    struct canvas *canvas = scratch->canvas;
    begin(canvas, bins->frame, bin, work);
    canvas->scratch = scratch;
    canvas->budget = bins->budget;
    draw_stretches(canvas, bins, bin);
    pixels_shade(canvas);
    strokes_draw(canvas, bins->lines, bin);
    canvas->blending = true;
    if (canvas->has_blended)
        draw_stretches(canvas, bins, bin);
    if (canvas->error)
        return canvas->error;
    return canvas->drawn ? resolve_bin(canvas, sheet) : 0;
}

static int draw_depths(void *memory, const struct bins *bins, int bin, const struct depth_map *map,
                       struct work *work)
{
    struct canvas *canvas = memory;
    begin(canvas, bins->frame, bin, work);
    draw_stretches(canvas, bins, bin);
    resolve_depths(canvas, map);
    return canvas->error;
}

const struct raster_kernels SIMD_NAME(raster_kernels) = {sizeof(struct canvas), draw_bin, draw_depths};
