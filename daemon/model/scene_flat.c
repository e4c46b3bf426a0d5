#include "model/scene_flat.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "model/pose.h"
#include "model/scene_bodies.h"
#include "model/scene_ground.h"
#include "model/scene_reach.h"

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

/* What a node hands down to its children. */
struct placement {
    double transform[3][4];
    const struct scene_material *material; /* for its parts; may be NULL */
};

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

/* False if nested scales have multiplied to more than the rasterizer's numbers can hold. */
static bool place(const double parent[3][4], const struct scene_node *node, double world[3][4])
{
    double local[3][4];
    scene_node_transform(node, local);
    for (int row = 0; row < 3; row++) {
#pragma GCC unroll 4
        for (int column = 0; column < 4; column++) {
            double sum = column == 3 ? parent[row][3] : 0;
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++)
                sum += parent[row][i] * local[i][column];
            if (!(fabs(sum) <= FLT_MAX))
                return false;
            world[row][column] = sum;
        }
    }
    return true;
}

/* Where alpha= is left to the scene, the mesh has a say in it. NULL if memory is refused. */
static const struct material *material_for(struct scene_flat *flat, const struct scene_material *material,
                                           const struct scene_geometry *geometry)
{
    if (!geometry || !geometry->translucent || material->given & SCENE_GIVEN_ALPHA)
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

static int add_instance(struct scene_flat *flat, struct scene_origin origin, const struct mesh *mesh,
                        const struct placement *placement)
{
    const struct material *material = material_for(
        flat, placement->material ? placement->material : &scene_default_material, origin.geometry);
    if (!material)
        return -ENOMEM;
    if (origin.geometry && origin.geometry->mesh != mesh)
        origin.geometry = NULL;
    flat->origins[flat->view.instance_count] = origin;
    struct instance *instance = &flat->instances[flat->view.instance_count++];
    *instance = (struct instance){.mesh = mesh, .material = material};
    memcpy(instance->transform, placement->transform, sizeof(instance->transform));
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

static int add_siblings(struct scene_flat *flat, const struct scene_object *object,
                        const struct placement *parent);

static int add_node(struct scene_flat *flat, const struct scene_object *object,
                    const struct placement *parent)
{
    const struct scene_node *node = &object->node;
    if (!node->visible)
        return 0;
    struct scene_geometry *geometry;
    int error = scene_node_geometry(flat->scene, node, flat->work, &geometry);
    struct placement placement = {.material = node->is_part ? parent->material : NULL};
    if (error < 0 || !(flat->pose ? pose_transform(flat->pose, object->entry.key, placement.transform)
                                  : place(parent->transform, node, placement.transform)))
        return error;
    const struct mesh *mesh = pose_mesh(flat->pose, object->entry.key);
    if (!mesh && geometry)
        mesh = geometry->mesh;
    const struct scene_object *material = scene_get(flat->scene, node->material);
    if (material && !placement.material)
        placement.material = &material->material;
    if (mesh)
        error = add_instance(flat, (struct scene_origin){object, geometry}, mesh, &placement);
    return error < 0 ? error : add_siblings(flat, scene_get(flat->scene, object->first_child), &placement);
}

static int add_siblings(struct scene_flat *flat, const struct scene_object *object,
                        const struct placement *parent)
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

static int add_objects(struct scene_flat *flat)
{
    const struct placement root = {.transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    flat->view.instance_count = flat->view.light_count = flat->blended_count = 0;
    flat->covered = false;
    return add_siblings(flat, scene_first(flat->scene), &root);
}

static int aim_camera(struct scene_flat *flat, const struct scene_extent *extent, struct scene_axes *axes)
{
    const struct scene_settings *settings = scene_settings(flat->scene);
    const struct scene_camera wanted = camera_at(&settings->camera, &settings->glides, flat->moment.time);
    struct view *view = &flat->view;
    flat->covered =
        !wanted.has_eye && !pose_is_measured(flat->pose) && view->instance_count <= MAX_COVERED_INSTANCES;
    for (size_t i = 0; flat->covered && i < view->instance_count; i++) {
        int error =
            scene_geometry_build_cover(flat->origins[i].geometry, scene_budget(flat->scene), flat->work);
        if (error < 0)
            return error;
    }
    double aspect = (double)max_int(view->width, 1) / max_int(view->height, 1);
    scene_camera_aim(&wanted, extent, aspect, &view->camera, axes);
    flat->moment.elevation = scene_camera_turn(&wanted, flat->moment.turn, &view->camera, axes);
    return flat->error;
}

static bool lives_on_lamps(const struct view *view)
{
    for (size_t i = 0; i < view->instance_count; i++) {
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
    const struct scene_extent present = {scene_reach, flat}, whole_motion = {pose_reach, flat->pose};
    const struct scene_extent *extent = pose_is_measured(flat->pose) ? &whole_motion : &present;
    int error = add_objects(flat);
    if (error || (error = aim_camera(flat, extent, &axes)))
        return error;
    bool grounded = settings->ground && view->shadows && view->instance_count > 0;
    double level = grounded ? scene_ground_level(flat) : 0;
    if (pose_has_glides(flat->pose) &&
        ((error = pose_glide(flat->pose, flat->work)) || (error = add_objects(flat))))
        return error;

    if (view->light_count == 0)
        add_studio_rig(flat, &axes);
    if (grounded && view->instance_count > 0 && (error = scene_ground_add(flat, level)))
        return error;
    scene_camera_enclose(&present, &axes, &view->camera);
    return flat->error ? flat->error : scene_bodies_show(flat);
}

int scene_flatten(struct scene_flat *flat, struct scene *scene, int width, int height,
                  struct scene_moment moment, struct work *work)
{
    struct budget *budget = scene_budget(scene);
    size_t instances = scene_node_count(scene) + 1; /* one is the ground */
    size_t lights = scene_count(scene, SCENE_LIGHT) + ARRAY_LENGTH(studio_rig);
    *flat = (struct scene_flat){
        .scene = scene,
        .moment = moment,
        .work = work,
        .instances = budget_alloc_array(budget, instances, sizeof(struct instance)),
        .origins = budget_alloc_array(budget, instances, sizeof(struct scene_origin)),
        .lights = budget_alloc_array(budget, lights, sizeof(struct light)),
    };
    flat->view =
        (struct view){.width = width, .height = height, .lights = flat->lights, .instances = flat->instances};
    if (!flat->instances || !flat->origins || !flat->lights)
        return -ENOMEM;
    const struct scene_settings *settings = scene_settings(scene);
    bool measured = !settings->camera.has_eye || !settings->camera.has_target || settings->ground;
    int error = pose_create(scene, moment.time, measured, work, &flat->pose);
    flat->moment.until =
        time_min(pose_until(flat->pose), glides_next_change(settings->glides.keys, moment.time));
    flat->moment.rest = time_max(pose_rest(flat->pose), glides_end(settings->glides.keys));
    return error ? error : fill_view(flat);
}

void scene_flat_finish(struct scene_flat *flat)
{
    scene_bodies_finish(flat);
    budget_free(flat->instances);
    budget_free(flat->origins);
    budget_free(flat->lights);
    budget_free(flat->blended);
    pose_destroy(flat->pose, flat->work);
    if (flat->ground)
        mesh_unref(flat->ground);
}
