/*
 * The rasterizer draws the view twice. With black faces and background, the picture is the strokes'
 * premultiplied colour. With white ones and black strokes, it is what their alpha leaves. Particles count as
 * strokes.
 */
#include "ray/overlay.h"

#include <errno.h>
#include <string.h>

#include "mesh/cloud.h"
#include "mesh/emission.h"
#include "mesh/slices.h"
#include "mesh/stroke.h"

/* Of the light, what a face of clear glass takes from the strokes behind it. */
#define GLASS_LOSS 0.05F

/* A view with the materials replaced. */
struct matte {
    struct view view;
    struct instance *instances;
    struct material *materials;
    bool lit; /* some particles or clouds need the lights */
};

/* It keeps its alpha, and so its colour map. */
static struct material silhouette_of(const struct instance *instance, bool white)
{
    struct material material = *instance->material;
    for (int k = 0; k < 3 && white; k++)
        material.edge_color[k] = 0;
    if (!stroke_is_edge(instance) && !white)
        return material;
    for (int k = 0; k < 3; k++) {
        material.color[k] = 0;
        material.emissive[k] = 100; /* no texture or vertex colour darkens this */
    }
    material.shading = white && stroke_is_edge(instance) ? SHADING_PBR : SHADING_UNLIT;
    for (int kind = 0; kind < MAP_COUNT; kind++)
        if (kind != MAP_COLOR || material.alpha == ALPHA_OPAQUE)
            material.maps[kind].image = NULL;
    float glass = (1 - material.reflect) * material.transmit;
    if (glass > 0 && material.alpha != ALPHA_MASK && stroke_is_edge(instance)) {
        material.color[3] =
            (material.alpha == ALPHA_BLEND ? material.color[3] : 1) * (1 - glass * (1 - GLASS_LOSS));
        material.alpha = ALPHA_BLEND;
    }
    material.reflect = material.transmit = 0;
    return material;
}

static bool looks_new(const struct view *view, size_t index)
{
    const struct instance *instance = &view->instances[index];
    return index == 0 || instance->material != instance[-1].material ||
           stroke_is_edge(instance) != stroke_is_edge(&instance[-1]);
}

static int dress(struct matte *matte, const struct view *view, bool white, struct work *work)
{
    matte->view = (struct view){.width = view->width,
                                .height = view->height,
                                .samples = view->samples,
                                .background = white ? UINT32_MAX : 0xff000000,
                                .exposure = white ? 1e4F : view->exposure,
                                .camera = view->camera,
                                .instances = matte->instances};
    if (!white && matte->lit) {
        matte->view.environment = view->environment;
        matte->view.lights = view->lights;
        matte->view.light_count = view->light_count;
        memcpy(matte->view.ambient, view->ambient, sizeof view->ambient);
    }
    size_t materials = 0;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        struct instance instance = view->instances[i];
        if (looks_new(view, i))
            matte->materials[materials++] = silhouette_of(&instance, white);
        instance.material = &matte->materials[materials - 1];
        if (!instance.material->shadow_catcher)
            matte->instances[matte->view.instance_count++] = instance;
        error = slice_yield(work, i * 4 + 3);
    }
    return error;
}

/*
 * Gives the colours their alpha, which for added light is its brightness. A cell without any becomes empty.
 */
static int join_cell(struct sheet *colors, const struct sheet *gaps, int column, int row, bool adds)
{
    struct cell *cell = sheet_cell(colors, column, row);
    const struct tile *gap = sheet_peek(gaps, column, row).tile;
    const bool drawn = gap || (adds && cell->tile);
    uint32_t *pixels = drawn ? cell_edit(cell, colors->budget) : NULL, any = 0;
    if (drawn && !pixels)
        return -ENOMEM;
    for (int i = 0; drawn && i < TILE_PIXELS; i++) {
        int alpha = gap ? 255 - (int)(gap->pixels[i] & 255) : 0;
        for (int shift = 0; adds && shift < 24; shift += 8)
            alpha = max_int(alpha, (int)(pixels[i] >> shift & 255));
        uint32_t pixel = (uint32_t)alpha << 24;
        for (int shift = 0; shift < 24; shift += 8)
            pixel |= (uint32_t)min_int((int)(pixels[i] >> shift & 255), alpha) << shift;
        pixels[i] = pixel;
        any |= pixel;
    }
    if (!any)
        cell_fill(cell, 0);
    return 0;
}

int overlay_render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                   struct sheet **sheet)
{
    size_t materials = 0;
    bool wanted = false, lit = false, adds = false;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        materials += looks_new(view, i);
        wanted |= stroke_wanted(&view->instances[i]);
        const struct emission *emission = emission_of(&view->instances[i]);
        lit |= (emission && emission->emitter.lit) || mesh_cloud(view->instances[i].mesh);
        adds |= emission && emission->emitter.blend == SPRITE_ADD;
        error = slice_yield(work, i);
    }
    *sheet = NULL;
    if (error || !wanted)
        return error;

    struct matte matte = {.instances =
                              budget_alloc_array(budget, view->instance_count, sizeof *matte.instances),
                          .materials = budget_alloc_array(budget, materials, sizeof *matte.materials),
                          .lit = lit};
    struct sheet *sheets[2] = {0};
    error = matte.instances && matte.materials ? 0 : -ENOMEM;
    for (int white = 0; white < 2 && !error; white++) {
        error = dress(&matte, view, white, work);
        if (!error)
            error = view_render(&matte.view, isa, budget, work, &sheets[white]);
    }
    const struct box cells = tile_span((struct box){0, 0, view->width, view->height});
    for (int i = 0; i < cells.x1 * cells.y1 && !error; i++) {
        error = join_cell(sheets[0], sheets[1], i % cells.x1, i / cells.x1, adds);
        if (!error)
            error = work_yield(work);
    }
    budget_free(matte.instances);
    budget_free(matte.materials);
    sheet_unref(sheets[1]);
    if (error)
        sheet_unref(sheets[0]);
    else
        *sheet = sheets[0];
    return error;
}
