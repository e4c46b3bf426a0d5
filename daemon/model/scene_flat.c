#include "model/scene_flat.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "model/affine.h"
#include "model/lineage.h"
#include "model/pose.h"
#include "model/scene_bodies.h"
#include "model/scene_ground.h"
#include "model/scene_reach.h"
#include "model/stage.h"

enum {
    OBJECTS_PER_YIELD = 256,
    /* With more instances than this, the slack of one box around each no longer shows in the framing. */
    MAX_COVERED_INSTANCES = 64,
};

/* Key, fill and rim light, with directions along the camera's right, up and back. */
static const struct light studio_rig[] = {
    {LIGHT_DIRECTIONAL, {-0.5, 0.7, 0.65}, {0.74F, 0.72F, 0.68F}, .casts_shadows = true},
    {LIGHT_DIRECTIONAL, {0.8, -0.1, 0.6}, {0.26F, 0.28F, 0.32F}},
    {LIGHT_DIRECTIONAL, {0.5, 0.6, -0.7}, {0.22F, 0.22F, 0.22F}},
};

/* The environment alone is a full exposure, and so is the rig, so each makes room for the other. */
static const float environment_beside_rig = 0.7F, rig_beside_environment = 0.55F;

/* The softness of shadows on the ground, as a part of the map. */
static const float studio_blur = 1.0F / 128;
/* The size of the key light, in degrees, that makes a traced shadow there about as soft. */
static const double studio_radius = 5;

int scene_flat_step(struct scene_flat *flat)
{
    return ++flat->steps % OBJECTS_PER_YIELD == 0 ? work_yield(flat->work) : 0;
}

void scene_node_transform(const struct scene_node *node, double local[3][4])
{
    double s[3] = {0, 0, 0};
    double c[3] = {1, 1, 1};
    for (int i = 0; i < 3; i++) {
        double degrees = node->rotation[i];
        if (degrees != 0)
            sincos((fabs(degrees) < 360 ? degrees : fmod(degrees, 360)) * M_PI / 180, &s[i], &c[i]);
    }
    const double rotation[3][3] = {
        {c[1] * c[2], s[0] * s[1] * c[2] - c[0] * s[2], c[0] * s[1] * c[2] + s[0] * s[2]},
        {c[1] * s[2], s[0] * s[1] * s[2] + c[0] * c[2], c[0] * s[1] * s[2] - s[0] * c[2]},
        {-s[1], s[0] * c[1], c[0] * c[1]},
    };
    double x = node->quaternion[0], y = node->quaternion[1], z = node->quaternion[2], w = node->quaternion[3];
    const double turn[3][3] = {
        {1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
        {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
        {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)},
    };
    for (int row = 0; row < 3; row++) {
#pragma GCC unroll 3
        for (int column = 0; column < 3; column++) {
            double sum = 0;
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++)
                sum += rotation[row][i] * turn[i][column];
            local[row][column] = sum * node->scale[column];
        }
        local[row][3] = node->position[row];
    }
}

static bool place(const double parent[3][4], const struct scene_node *node, double world[3][4])
{
    scene_node_transform(node, world);
    if (parent)
        affine_multiply(parent, world, world);
    return affine_fits(world);
}

int scene_flat_place(struct scene_flat *flat, const struct scene_object *object, const double above[3][4],
                     const struct scene_material *inherited, const struct pose *pose, struct placing *placing)
{
    const struct scene_node *node = &object->node;
    placing->mesh = NULL;
    int error = node->visible ? scene_node_geometry(flat->scene, node, flat->work, &placing->geometry) : 0;
    placing->shown = node->visible && !error &&
                     (pose ? pose_transform(pose, object->entry.key, placing->transform)
                           : place(above, node, placing->transform));
    if (!placing->shown)
        return error;
    placing->mesh = pose_mesh(pose, object->entry.key);
    if (!placing->mesh && placing->geometry)
        placing->mesh = placing->geometry->mesh;
    placing->own_material = scene_get(flat->scene, node->material);
    placing->material = node->is_part ? inherited : NULL;
    if (placing->own_material && !placing->material)
        placing->material = &placing->own_material->material;
    return 0;
}

int scene_flat_reserve(struct scene_flat *flat, size_t count)
{
    struct budget *budget = scene_budget(flat->scene);
    if (count <= flat->capacity)
        return 0;
    int error =
        budget_reserve(budget, &flat->instances, &(size_t){flat->capacity}, count, sizeof *flat->instances);
    flat->view.instances = flat->instances;
    if (error || (error = budget_reserve(budget, &flat->origins, &(size_t){flat->capacity}, count,
                                         sizeof *flat->origins)))
        return error;
    flat->capacity = count;
    return 0;
}

/* NULL if memory is refused. */
static const struct material *material_for(struct scene_flat *flat, const struct placing *placing)
{
    const struct scene_material *material = placing->material ? placing->material : &scene_default_material;
    if (!scene_flat_blends(material, placing->geometry))
        return &material->resolved;
    if (!flat->blended)
        flat->blended = budget_alloc_array(scene_budget(flat->scene), scene_node_count(flat->scene),
                                           sizeof(*flat->blended));
    if (!flat->blended)
        return NULL;
    struct material *variant = &flat->blended[flat->blended_count++];
    *variant = material->resolved;
    variant->alpha = ALPHA_BLEND;
    return variant;
}

static int add_instance(struct scene_flat *flat, const struct scene_object *object,
                        const struct placing *placing)
{
    const struct material *material = material_for(flat, placing);
    if (!material)
        return -ENOMEM;
    flat->origins[flat->view.instance_count] = placing_origin(placing, object);
    struct instance *instance = &flat->instances[flat->view.instance_count++];
    instance->mesh = placing->mesh;
    instance->material = material;
    memcpy(instance->transform, placing->transform, sizeof(instance->transform));
    return 0;
}

static void add_light(struct scene_flat *flat, const struct scene_light *source)
{
    struct light *light = &flat->lights[flat->view.light_count++];
    *light = (struct light){
        .type = source->type,
        .inner_angle = source->has_inner ? fminf(source->inner, source->angle) : 0.75F * source->angle,
        .outer_angle = source->angle,
        .casts_shadows = source->casts_shadows,
        .radius = source->type == LIGHT_DIRECTIONAL ? fmin(source->radius, 80) : source->radius,
    };
    for (int i = 0; i < 3; i++) {
        light->from[i] = source->from[i];
        light->color[i] = source->color[i] * source->intensity;
    }
    scene_light_direction(source, light->direction);
}

/* The parent is NULL at the root. */
static int add_siblings(struct scene_flat *flat, const struct scene_object *object,
                        const struct placing *parent);

static int add_node(struct scene_flat *flat, const struct scene_object *object, const struct placing *parent)
{
    struct placing placing;
    int error = scene_flat_place(flat, object, parent ? parent->transform : NULL,
                                 parent ? parent->material : NULL, flat->pose, &placing);
    if (!placing.shown || (placing.mesh && (error = add_instance(flat, object, &placing))))
        return error;
    return object->first_child ? add_siblings(flat, scene_get(flat->scene, object->first_child), &placing)
                               : 0;
}

static int add_siblings(struct scene_flat *flat, const struct scene_object *object,
                        const struct placing *parent)
{
    int error = 0;
    for (; object && !error; object = scene_get(flat->scene, object->next)) {
        if (object->entry.key->kind == SCENE_LIGHT)
            add_light(flat, &object->light);
        else if (object->entry.key->kind == SCENE_NODE)
            error = add_node(flat, object, parent);
        if (!error)
            error = scene_flat_step(flat);
    }
    return error;
}

/* A body's outline comes after the stage's instances. */
static int add_extra(struct scene_flat *flat, size_t index)
{
    const struct slot *slot = &flat->stage->slots[index];
    if (!slot->shown)
        return 0;
    if (slot->object->entry.key->kind == SCENE_LIGHT) {
        add_light(flat, &slot->object->light);
        return 0;
    }
    struct placing placing = {.material = slot->material};
    int error = scene_node_geometry(flat->scene, &slot->object->node, flat->work, &placing.geometry);
    if (error || !placing.geometry)
        return error;
    placing.mesh = placing.geometry->mesh;
    memcpy(placing.transform, flat->instances[index].transform, sizeof placing.transform);
    return add_instance(flat, slot->object, &placing);
}

/* Leaves room for the ground. */
static int add_objects(struct scene_flat *flat)
{
    struct stage *stage = flat->stage;
    flat->view.instance_count = flat->view.light_count = flat->blended_count = 0;
    flat->covered = false;
    int error = scene_flat_reserve(
        flat, 1 + (stage ? stage->count + stage->extras.count : scene_node_count(flat->scene)));
    if (error || !stage)
        return error ? error : add_siblings(flat, scene_first(flat->scene), NULL);
    error = stage_pose(stage, flat);
    flat->view.canopy = &stage->canopy;
    flat->view.instance_count = stage->count;
    for (size_t i = 0; i < stage->extras.count && !error; i++)
        if (!(error = add_extra(flat, stage->extras.items[i])))
            error = scene_flat_step(flat);
    return error;
}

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

static bool lives_on_lamps(const struct view *view)
{
    if (view->canopy && canopy_root(view->canopy)->traits & TRAIT_LAMP_LIT)
        return true;
    for (size_t i = view_first_loose(view); i < view->instance_count; i++) {
        enum shading shading = view->instances[i].material->shading;
        if (shading != SHADING_PBR && shading != SHADING_UNLIT)
            return true;
    }
    return view->environment == 0;
}

static void add_studio_rig(struct scene_flat *flat, const struct scene_axes *axes)
{
    const float strength = lives_on_lamps(&flat->view) ? 1 : rig_beside_environment;
    for (size_t i = 0; i < ARRAY_LENGTH(studio_rig); i++) {
        const double *from = studio_rig[i].from;
        struct light *light = &flat->lights[flat->view.light_count++];
        *light = studio_rig[i];
        if (light->casts_shadows && scene_settings(flat->scene)->ground && flat->view.shadows == SHADOWS_MAP)
            light->radius = studio_radius;
        for (int j = 0; j < 3; j++) {
            light->from[j] = from[0] * axes->right[j] + from[1] * axes->up[j] + from[2] * axes->back[j];
            light->color[j] *= strength;
        }
    }
    flat->view.environment *= environment_beside_rig;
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
    int error = add_objects(flat);
    if (error || (error = aim_camera(flat, extent, &axes)))
        return error;
    bool grounded = settings->ground && view->shadows && shown_count(flat) > 0;
    double level = grounded ? scene_ground_level(flat) : 0;
    if (pose_has_glides(flat->pose) &&
        ((error = pose_glide(flat->pose, flat->work)) || (error = add_objects(flat))))
        return error;

    if (view->light_count == 0)
        add_studio_rig(flat, &axes);
    if (grounded && shown_count(flat) > 0 && (error = scene_ground_add(flat, level)))
        return error;
    scene_camera_enclose(&present, &axes, &view->camera);
    return flat->error ? flat->error : scene_bodies_show(flat);
}

/* The flat has its scene, moment and work. */
static int begin(struct scene_flat *flat, struct scene *scene, bool measured)
{
    const int64_t time = flat->moment.time;
    size_t lights = scene_count(scene, SCENE_LIGHT) + ARRAY_LENGTH(studio_rig);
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
        error = add_objects(flat);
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
