#include "model/scene_flat.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "model/lineage.h"
#include "model/pose.h"
#include "model/scene_bodies.h"
#include "model/scene_ground.h"
#include "model/scene_placing.h"
#include "model/scene_reach.h"
#include "model/scene_studio.h"
#include "model/stage.h"

enum {
    /* With more instances than this, the slack of one box around each no longer shows in the framing. */
    MAX_COVERED_INSTANCES = 64,
};

/* The softness of shadows on the ground, as a part of the map. */
static const float studio_blur = 1.0F / 128;

/* The instances that are not gaps. */
static size_t shown_count(const struct scene_flat *flat)
{
    return flat->view.instance_count - (flat->stage ? flat->stage->count - flat->stage->shown : 0);
}

static int build_cover(struct walk *walk, size_t instance)
{
    struct scene_flat *flat = walk->data;
    return scene_geometry_build_cover(flat->origins[instance].geometry, scene_budget(flat->scene),
                                      flat->work);
}

static int aim_camera(struct scene_flat *flat, const struct scene_extent *extent, struct scene_axes *axes)
{
    const struct scene_settings *settings = scene_settings(flat->scene);
    const struct scene_camera wanted = camera_at(&settings->camera, &settings->glides, flat->moment.time);
    struct view *view = &flat->view;
    flat->covered =
        !wanted.has_eye && !pose_is_measured(flat->pose) && shown_count(flat) <= MAX_COVERED_INSTANCES;
    int error =
        flat->covered ? view_walk(view, &(struct walk){.visit = build_cover, .data = flat}, flat->work) : 0;
    if (error)
        return error;
    double aspect = (double)max_int(view->width, 1) / max_int(view->height, 1);
    scene_camera_aim(&wanted, extent, aspect, &view->camera, axes);
    flat->moment.elevation = scene_camera_turn(&wanted, flat->moment.turn, &view->camera, axes);
    return flat->error;
}

static void take_settings(struct view *view, const struct scene_settings *settings)
{
    view->samples = settings->samples;
    view->exhaustive = !settings->cull;
    view->background = settings->background;
    memcpy(view->ambient, settings->ambient, sizeof(view->ambient));
    view->environment = settings->environment;
    view->exposure = settings->exposure;
    view->tracing = (struct tracing_settings){.method = settings->method,
                                              .passes = scene_passes(settings),
                                              .bounces = settings->bounces,
                                              .shadows = !settings->has_shadows || settings->shadows};
    view->shadows = settings->has_shadows ? settings->shadows : settings->ground ? SHADOWS_MAP : SHADOWS_OFF;
    view->shadow_size = settings->shadow_size;
    view->shadow_cascades = settings->cascades;
    float usual_softness = settings->ground ? fmaxf(1, (float)settings->shadow_size * studio_blur) : 1;
    view->shadow_softness = settings->has_softness ? settings->softness : usual_softness;
}

static int fill_view(struct scene_flat *flat)
{
    const struct scene_settings *settings = scene_settings(flat->scene);
    struct view *view = &flat->view;
    struct scene_axes axes;
    take_settings(view, settings);
    view->crowded = scene_node_count(flat->scene) >= STAGE_LEAST_NODES;
    const struct scene_extent present = {scene_reach, flat}, whole_motion = {pose_reach, flat->pose};
    const struct scene_extent *extent = pose_is_measured(flat->pose) ? &whole_motion : &present;
    int error = scene_flat_fill(flat);
    if (error || (error = aim_camera(flat, extent, &axes)))
        return error;
    bool grounded = settings->ground && view->shadows && shown_count(flat) > 0;
    double level = grounded ? scene_ground_level(flat) : 0;
    if (pose_has_glides(flat->pose) &&
        ((error = pose_glide(flat->pose, flat->work)) || (error = scene_flat_fill(flat))))
        return error;

    if (view->light_count == 0)
        scene_studio_light(flat, &axes);
    if (grounded && shown_count(flat) > 0 && (error = scene_ground_add(flat, level)))
        return error;
    scene_camera_enclose(&present, &axes, &view->camera);
    return flat->error ? flat->error : scene_bodies_show(flat);
}

/* The flat has its scene, moment and work. */
static int begin(struct scene_flat *flat, struct scene *scene, bool measured)
{
    const int64_t time = flat->moment.time;
    size_t lights = scene_count(scene, SCENE_LIGHT) + STUDIO_LIGHTS;
    flat->view.lights = flat->lights = budget_alloc_array(scene_budget(scene), lights, sizeof(struct light));
    int error = !flat->lights ? -ENOMEM : flat->whole ? 0 : lineage_lend(scene_lineage(scene), flat);
    if (error)
        return error;
    const struct stage *stage = flat->stage;
    return stage ? pose_create_part(scene, stage->posed, stage->posed_count, time, measured, flat->work,
                                    &flat->pose)
                 : pose_create(scene, time, measured, flat->work, &flat->pose);
}

static int flatten(struct scene_flat *flat, struct scene *scene)
{
    const struct scene_settings *settings = scene_settings(scene);
    int error =
        begin(flat, scene, !settings->camera.has_eye || !settings->camera.has_target || settings->ground);
    flat->moment.until =
        time_min(pose_until(flat->pose), glides_next_change(settings->glides.keys, flat->moment.time));
    flat->moment.rest = time_max(pose_rest(flat->pose), glides_end(settings->glides.keys));
    if (!error)
        error = fill_view(flat);
    flat->spoilt = error;
    return error;
}

int scene_flatten(struct scene_flat *flat, struct scene *scene, int width, int height,
                  struct scene_moment moment, struct work *work)
{
    *flat = (struct scene_flat){{width, height}, .scene = scene, .moment = moment, .work = work};
    return flatten(flat, scene);
}

int scene_flatten_whole(struct scene_flat *flat, struct scene *scene, int width, int height,
                        struct scene_moment moment, struct work *work)
{
    *flat =
        (struct scene_flat){{width, height}, .scene = scene, .moment = moment, .work = work, .whole = true};
    return flatten(flat, scene);
}

int scene_place(struct scene_flat *flat, struct scene *scene, int64_t time, struct work *work)
{
    *flat = (struct scene_flat){.scene = scene, .moment.time = time, .work = work};
    int error = begin(flat, scene, false);
    if (!error && pose_has_glides(flat->pose))
        error = pose_glide(flat->pose, work);
    if (!error)
        error = scene_flat_fill(flat);
    flat->spoilt = error;
    return error;
}

void scene_flat_finish(struct scene_flat *flat)
{
    scene_bodies_finish(flat);
    if (flat->stage)
        lineage_reclaim(scene_lineage(flat->scene), flat);
    budget_free(flat->instances);
    budget_free(flat->origins);
    budget_free(flat->lights);
    budget_free(flat->blended);
    pose_destroy(flat->pose, flat->work);
    mesh_unref(flat->ground);
}
