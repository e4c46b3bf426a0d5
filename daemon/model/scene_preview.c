#include "model/scene_preview.h"

#include <errno.h>
#include <math.h>

#include "mesh/canopy.h"
#include "mesh/cluster.h"

/* What shows through colourless glass. The rest stands for its reflections, or it could not be seen. */
static const float clearest = 0.75F;
/* With less studio than this to reflect, metal would be black. */
static const float dim_studio = 0.1F;

/* Polished metal where there is a studio. Otherwise it mirrors surroundings half as bright as itself. */
static void imitate_mirror(const struct view *view, struct material *look)
{
    const float rest = 1 - look->reflect;
    if (look->reflect < 0.5F || view->environment * view->exposure < dim_studio) {
        for (int k = 0; k < 3; k++)
            look->color[k] *= (1 + rest) / 2;
        return;
    }
    const bool was_pbr = look->shading == SHADING_PBR;
    for (int kind = MAP_COLOR + 1; kind < MAP_COUNT; kind++)
        if (!was_pbr || kind == MAP_METAL_ROUGH)
            look->maps[kind].image = NULL;
    for (int k = 0; k < 3; k++)
        look->emissive[k] *= was_pbr ? rest : 0;
    look->shading = SHADING_PBR;
    look->metallic = look->reflect + rest * look->metallic;
    look->roughness = was_pbr ? look->roughness * rest : 0;
}

/* Blending cannot tint or blur what is behind, so the deeper or rougher the glass, the more of that it
 * covers. */
static void imitate_glass(struct material *look)
{
    const bool uniform = look->shading == SHADING_PBR && !look->maps[MAP_METAL_ROUGH].image;
    const float glass =
        (1 - look->reflect) * look->transmit * (uniform ? (1 - look->metallic) * (1 - look->roughness) : 1);
    if (glass == 0)
        return;
    const float *color = look->color;
    const float lightness =
        (fminf(fminf(color[0], color[1]), color[2]) + fmaxf(fmaxf(color[0], color[1]), color[2])) / 2;
    const float cover = 1 - glass * clearest * fminf(lightness, 1);
    look->color[3] = (look->alpha == ALPHA_OPAQUE ? 1 : look->color[3]) * cover;
    look->alpha = ALPHA_BLEND;
    look->specular = fminf(look->specular, 1e30F) / cover;
}

static bool needs_stand_in(const struct instance *instance)
{
    return (instance->material->reflect > 0 || instance->material->transmit > 0) &&
           instance->mesh->topology == TOPOLOGY_TRIANGLES;
}

struct stand_in {
    struct material look;
    const struct material *original;
};

/* It counts the stand-ins, and puts them in place unless there is no array. A run of instances shares one. */
struct casting {
    struct scene_flat *flat;
    struct stand_in *stand_ins;
    size_t count;
    const struct material *last;
};

static int replace(struct walk *walk, size_t index)
{
    struct casting *casting = walk->data;
    struct instance *instance = &casting->flat->instances[index];
    if (!needs_stand_in(instance))
        return 0;
    const bool fresh = instance->material != casting->last;
    casting->last = instance->material;
    casting->count += fresh;
    if (!casting->stand_ins)
        return 0;
    struct stand_in *stand_in = &casting->stand_ins[casting->count - 1];
    instance->material = &stand_in->look;
    if (fresh) {
        *stand_in = (struct stand_in){*casting->last, casting->last};
        imitate_glass(&stand_in->look);
        imitate_mirror(&casting->flat->view, &stand_in->look);
    }
    return 0;
}

static int restore(struct walk *walk, size_t index)
{
    struct instance *instance = &((struct casting *)walk->data)->flat->instances[index];
    if (needs_stand_in(instance))
        instance->material = ((const struct stand_in *)instance->material)->original;
    return 0;
}

static int each_glassy(int (*visit)(struct walk *walk, size_t index), struct casting *casting)
{
    return view_walk(&casting->flat->view,
                     &(struct walk){.visit = visit, .traits = TRAIT_GLASSY, .data = casting},
                     casting->flat->work);
}

int scene_preview_render(struct scene_flat *flat, enum isa isa, struct sheet **sheet)
{
    struct budget *budget = scene_budget(flat->scene);
    struct casting casting = {flat};
    int error = each_glassy(replace, &casting);
    if (!error && casting.count > 0) {
        casting =
            (struct casting){flat, budget_alloc_array(budget, casting.count, sizeof *casting.stand_ins)};
        error = casting.stand_ins ? each_glassy(replace, &casting) : -ENOMEM;
    }
    if (!error)
        error = view_render(&flat->view, isa, budget, flat->work, sheet);
    flat->spoilt = error || (flat->stage && casting.stand_ins && each_glassy(restore, &casting));
    budget_free(casting.stand_ins);
    return error;
}
