#include "mesh/volumes.h"

#include <errno.h>

#include "base/excess.h"
#include "mesh/cull.h"
#include "mesh/hull.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/toll.h"

static bool casts(const struct instance *instance)
{
    const struct material *material = instance->material;
    const enum pass pass = material_pass(material, true);
    return instance->mesh->cluster_count && pass != PASS_NONE &&
           (pass == PASS_DEPTH || material->color[3] >= material_cutoff(material));
}

bool volumes_leave_to_map(const struct instance *instance, const struct light *light)
{
    const struct image *image = instance->material->maps[MAP_COLOR].image;
    return light->type != LIGHT_POINT && instance->material->alpha != ALPHA_OPAQUE &&
           (instance->mesh->colored || (image && !image->opaque));
}

static bool may_shade(void *data, const struct bough *bough)
{
    const struct frame *frame = data;
    struct placement box;
    frame_place_box(frame, bough->low, bough->high, &box);
    for (size_t i = 0; i < frame->view->light_count; i++)
        if (view_shades(frame->view, &frame->view->lights[i]) &&
            frame_sees_box(frame, &box, 0, &frame->lamps[i]))
            return true;
    return false;
}

static bool is_caster(void *data, size_t instance)
{
    return casts(&((const struct frame *)data)->whole->instances[instance]);
}

static int list_casters(struct volumes *volumes, struct frame *frame, struct budget *budget,
                        struct work *work)
{
    struct selection casters = {0};
    int error =
        selection_sift(&casters, frame->whole, &(struct sieve){may_shade, is_caster, frame}, budget, work);
    volumes->casters = casters.instances;
    volumes->view = casters.view;
    casters.instances = NULL;
    selection_finish(&casters);
    volumes->frame = *frame;
    volumes->frame.view = &volumes->view;
    volumes->frame.depth_only = true;
    volumes->frame.far = INFINITY;
    return error;
}

/* Adds a volume for a lamp if it has casters whose shadows may be in view, and adds them to the toll. */
static int choose_casters(struct frame *frame, size_t light, uint64_t *triangles, struct budget *budget,
                          struct work *work)
{
    struct volumes *volumes = frame->volumes;
    struct lamp *lamp = &frame->lamps[light];
    const size_t count = volumes->view.instance_count;
    uint32_t *firsts = budget_alloc_array(budget, count + 1, sizeof *firsts), total = 0;
    int error = firsts ? work_yield(work) : -ENOMEM;
    for (size_t i = 0; i < count && !error; i++) {
        const struct instance *caster = &volumes->casters[i];
        firsts[i] = total;
        if (!volumes_leave_to_map(caster, &frame->view->lights[light]) &&
            frame_sees_shadow(frame, caster, lamp)) {
            total += (uint32_t)caster->mesh->cluster_count;
            *triangles += toll_of_mesh(caster->mesh);
        }
        error = *triangles > LIMIT_VIEW_TRIANGLES ? -EXCESS_TRIANGLES : slice_yield(work, i);
    }
    if (error || !total) {
        budget_free(firsts);
        return error;
    }
    firsts[count] = total;
    volumes->items[volumes->count] = (struct volume){.lamp = lamp, .firsts = firsts};
    lamp->volume = &volumes->items[volumes->count++];
    return 0;
}

static int make_hulls(const struct volumes *volumes, const struct volume *volume, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < volumes->view.instance_count && !error; i++) {
        if (volume->firsts[i] < volume->firsts[i + 1])
            error = hull_make(volumes->casters[i].mesh, work);
        if (!error)
            error = slice_yield(work, i);
    }
    return error;
}

static int sweep_all(struct volumes *volumes, struct budget *budget, struct work *work)
{
    int error = bins_init(&volumes->caps, &volumes->frame, budget, work);
    uint64_t pixels = 0;
    for (int i = 0; i < volumes->caps.stretch_count; i++)
        pixels += volumes->caps.stretches[i].survivors.pixels * volumes->count;
    for (size_t i = 0; i < volumes->count && !error && pixels <= LIMIT_VIEW_PIXELS; i++) {
        struct volume *volume = &volumes->items[i];
        error = make_hulls(volumes, volume, work);
        if (!error)
            error = volume_sweep(volume, &volumes->frame, budget, work);
        for (int part = 0; part < volume->part_count; part++)
            pixels += volume->parts[part].pixels;
    }
    return !error && pixels > LIMIT_VIEW_PIXELS ? -EXCESS_OVERDRAW : error;
}

int volumes_init(struct frame *frame, uint64_t triangles, struct budget *budget, struct work *work)
{
    const struct view *view = frame->view;
    if (view->shadows != SHADOWS_VOLUME || !frame->shadowed || !view->instance_count)
        return 0;
    struct volumes *volumes = frame->volumes =
        budget_zalloc(budget, 1, sizeof *volumes + view->light_count * sizeof *volumes->items);
    int error = volumes ? list_casters(volumes, frame, budget, work) : -ENOMEM;
    for (size_t i = 0; i < view->light_count && !error; i++)
        if (view_shades(view, &view->lights[i]))
            error = choose_casters(frame, i, &triangles, budget, work);
    if (error)
        return error;
    if (volumes->count)
        return sweep_all(volumes, budget, work);
    volumes_finish(frame);
    return 0;
}

void volumes_finish(struct frame *frame)
{
    struct volumes *volumes = frame->volumes;
    if (!volumes)
        return;
    for (size_t i = 0; i < volumes->count; i++)
        volume_finish(&volumes->items[i]);
    bins_finish(&volumes->caps);
    budget_free(volumes->casters);
    budget_free(volumes);
    frame->volumes = NULL;
}
