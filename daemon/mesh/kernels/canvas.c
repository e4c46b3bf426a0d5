/* Takes one bin through the stages. */
#include "mesh/kernels/canvas.h"

#include "mesh/clip.h"
#include "mesh/raster.h"

/* The most facets that one cluster can make. */
#define CLUSTER_FACETS (CLUSTER_TRIANGLES * (CLIP_LIMIT - 2))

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
    canvas->weight_per_depth = frame->perspective ? (quad){1, 1, 1, 1} : (quad){0, 0, 0, 1};
    canvas->weight_fixed = 1 - canvas->weight_per_depth;
    canvas->subject.instance = NULL;
    canvas->facets[0] = (struct facet){.main.origin = {1, 1, 1, 1}};
    canvas->tints[0] = canvas->facets[0].main;
    canvas->facet_count = 1;
    canvas->drawn = canvas->varied = false;
    canvas->lit = NULL;
    canvas->work = work;
    canvas->effort = 0;
    canvas->error = 0;

    /* Starting at the far plane's depth clips to it exactly, at no cost. */
    const vf32 far = vf32_splat((float)frame_depth(frame, frame->far));
    for (int i = 0, count = canvas->samples * canvas->plane_blocks; i < count; i++) {
        canvas->blocks[i].depth = far;
        canvas->blocks[i].word = (vi32){0};
    }
}

static void draw_cluster(struct canvas *canvas, struct visit visit)
{
    const struct instance *instance = &canvas->frame->view->instances[visit.instance];
    if (canvas->facet_count + CLUSTER_FACETS > FACET_LIMIT)
        pixels_shade(canvas);
    if (canvas->error)
        return;
    if (instance != canvas->subject.instance)
        vertices_place(canvas, instance);
    vertices_project(canvas, &instance->mesh->clusters[visit.cluster]);
    int before = canvas->facet_count;
    triangles_draw(canvas);
    if (canvas->facet_count == before)
        return;
    if (instance->material->shading != SHADING_PHONG) {
        canvas->varied = true;
        return;
    }
    canvas->varied |= instance->mesh->colored || (canvas->lit && canvas->lit != instance->material);
    canvas->lit = instance->material;
}

static int draw_bin(void *memory, const struct bins *bins, int bin, struct sheet *sheet, struct work *work)
{
    struct canvas *canvas = memory;
    begin(canvas, bins->frame, bin, work);
    for (int i = 0; i < bins->stretch_count; i++) {
        const struct stretch *stretch = &bins->stretches[i];
        for (size_t k = 0; k < stretch_visit_count(stretch, bin) && !canvas->error; k++)
            draw_cluster(canvas, stretch->visits[stretch->starts[bin] + k]);
    }
    pixels_shade(canvas);
    if (canvas->error)
        return canvas->error;
    return canvas->drawn ? resolve_bin(canvas, sheet) : 0;
}

const struct raster_kernels SIMD_NAME(raster_kernels) = {sizeof(struct canvas), draw_bin};
