/* Flattens a scene into a view, and renders that. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "model/scene_objects.h"

enum {
    OBJECTS_PER_YIELD = 1024,
    /* With more instances than this, the slack of one box around each no longer shows in the framing. */
    MAX_COVERED_INSTANCES = 64,
};

/* Key, fill and rim light, with directions along the camera's right, up and back. */
static const struct light studio_rig[] = {
    {LIGHT_DIRECTIONAL, {-0.55, 0.55, 0.75}, {0.74F, 0.72F, 0.68F}},
    {LIGHT_DIRECTIONAL, {0.8, -0.1, 0.6}, {0.26F, 0.28F, 0.32F}},
    {LIGHT_DIRECTIONAL, {0.5, 0.6, -0.7}, {0.22F, 0.22F, 0.22F}},
};

/* It belongs to the worker that renders. */
struct flat_scene {
    const struct scene *scene;
    struct work *work;
    struct instance *instances;
    struct scene_geometry **geometries; /* of each instance */
    struct light *lights;
    size_t instance_count, light_count, steps;
    bool covered; /* every geometry has its cover */
    int error;    /* of a work_yield while measuring */
};

/* What a node hands down to its children. */
struct placement {
    double transform[3][4];
    const struct material *material; /* for its parts; may be NULL */
};

static int yield_at_times(struct flat_scene *flat)
{
    return ++flat->steps % OBJECTS_PER_YIELD == 0 ? work_yield(flat->work) : 0;
}

/* Scale, then rotation about x, y and z, then position. */
static void local_transform(const struct scene_node *node, double local[3][4])
{
    double s[3];
    double c[3];
    for (int i = 0; i < 3; i++)
        sincos(fmod(node->rotation[i], 360) * M_PI / 180, &s[i], &c[i]);
    const double rotation[3][3] = {
        {c[1] * c[2], s[0] * s[1] * c[2] - c[0] * s[2], c[0] * s[1] * c[2] + s[0] * s[2]},
        {c[1] * s[2], s[0] * s[1] * s[2] + c[0] * c[2], c[0] * s[1] * s[2] - s[0] * c[2]},
        {-s[1], s[0] * c[1], c[0] * c[1]},
    };
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            local[row][column] = rotation[row][column] * node->scale[column];
        local[row][3] = node->position[row];
    }
}

/* False if nested scales have multiplied to more than the rasterizer's numbers can hold. */
static bool place_node(const struct scene_node *node, const double parent[3][4], double world[3][4])
{
    double local[3][4];
    local_transform(node, local);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = column == 3 ? parent[row][3] : 0;
            for (int i = 0; i < 3; i++)
                sum += parent[row][i] * local[i][column];
            if (fabs(sum) > FLT_MAX)
                return false;
            world[row][column] = sum;
        }
    }
    return true;
}

static int add_instance(struct flat_scene *flat, struct scene_geometry *geometry,
                        const struct placement *placement)
{
    int error = scene_geometry_build_mesh(geometry, scene_budget(flat->scene), flat->work);
    if (error < 0)
        return error;
    flat->geometries[flat->instance_count] = geometry;
    struct instance *instance = &flat->instances[flat->instance_count++];
    *instance = (struct instance){
        .mesh = geometry->mesh,
        .material = placement->material ? placement->material : &scene_default_material,
    };
    memcpy(instance->transform, placement->transform, sizeof(instance->transform));
    return 0;
}

static void add_light(struct flat_scene *flat, const struct scene_light *source)
{
    struct light *light = &flat->lights[flat->light_count++];
    *light = (struct light){.type = source->type};
    for (int i = 0; i < 3; i++) {
        light->from[i] = source->from[i];
        light->color[i] = source->color[i] * source->intensity;
    }
}

static int add_siblings(struct flat_scene *flat, const struct scene_object *object,
                        const struct placement *parent);

static int add_node(struct flat_scene *flat, const struct scene_object *object,
                    const struct placement *parent)
{
    const struct scene_node *node = &object->node;
    struct placement placement = {.material = node->is_part ? parent->material : NULL};
    if (!node->visible || !place_node(node, parent->transform, placement.transform))
        return 0;
    const struct scene_object *material = scene_get(flat->scene, node->material);
    if (material && !placement.material)
        placement.material = &material->material;

    const struct scene_object *mesh = scene_get(flat->scene, node->mesh);
    int error = mesh ? add_instance(flat, mesh->geometry, &placement) : 0;
    return error < 0 ? error : add_siblings(flat, scene_get(flat->scene, object->first_child), &placement);
}

static int add_siblings(struct flat_scene *flat, const struct scene_object *object,
                        const struct placement *parent)
{
    int error = 0;
    for (; object && !error; object = scene_get(flat->scene, object->next)) {
        if (object->entry.key->kind == SCENE_LIGHT)
            add_light(flat, &object->light);
        else if (object->entry.key->kind == SCENE_NODE)
            error = add_node(flat, object, parent);
        if (!error)
            error = yield_at_times(flat);
    }
    return error;
}

static double instance_reach(const struct instance *instance, const struct scene_box *boxes, size_t count,
                             const double direction[3])
{
    double local[4] = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++)
            local[column] += direction[row] * instance->transform[row][column];
    }
    double greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double sum = local[3];
        for (int axis = 0; axis < 3; axis++)
            sum += local[axis] * (local[axis] > 0 ? boxes[i].high[axis] : boxes[i].low[axis]);
        greatest = sum > greatest ? sum : greatest;
    }
    return greatest;
}

static double contents_reach(void *data, const double direction[3])
{
    struct flat_scene *flat = data;
    double greatest = -INFINITY;
    for (size_t i = 0; i < flat->instance_count && !flat->error; i++) {
        const struct scene_geometry *geometry = flat->geometries[i];
        struct scene_box bounds;
        mesh_bounds(geometry->mesh, bounds.low, bounds.high);
        double reach = instance_reach(&flat->instances[i], &bounds, 1, direction);
        if (reach > greatest && flat->covered)
            reach = instance_reach(&flat->instances[i], geometry->cover, geometry->cover_count, direction);
        greatest = fmax(greatest, reach);
        flat->error = yield_at_times(flat);
    }
    return isfinite(greatest) ? greatest : 0;
}

static int choose_camera(struct flat_scene *flat, struct view *view, struct scene_axes *axes)
{
    const struct scene_camera *wanted = &scene_settings(flat->scene)->camera;
    flat->covered = !wanted->has_eye && flat->instance_count <= MAX_COVERED_INSTANCES;
    for (size_t i = 0; flat->covered && i < flat->instance_count; i++) {
        int error = scene_geometry_build_cover(flat->geometries[i], scene_budget(flat->scene), flat->work);
        if (error < 0)
            return error;
    }
    double aspect = (double)max_int(view->width, 1) / max_int(view->height, 1);
    scene_camera_resolve(wanted, &(struct scene_extent){contents_reach, flat}, aspect, &view->camera, axes);
    return flat->error;
}

static void add_studio_rig(struct flat_scene *flat, const struct scene_axes *axes)
{
    for (size_t i = 0; i < ARRAY_LENGTH(studio_rig); i++) {
        const double *from = studio_rig[i].from;
        struct light *light = &flat->lights[flat->light_count++];
        *light = studio_rig[i];
        for (int j = 0; j < 3; j++)
            light->from[j] = from[0] * axes->right[j] + from[1] * axes->up[j] + from[2] * axes->back[j];
    }
}

static int fill_view(struct flat_scene *flat, struct view *view)
{
    const struct placement root = {.transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    struct scene_axes axes;
    int error = add_siblings(flat, scene_first(flat->scene), &root);
    if (!error)
        error = choose_camera(flat, view, &axes);
    if (error)
        return error;
    if (flat->light_count == 0)
        add_studio_rig(flat, &axes);

    const struct scene_settings *settings = scene_settings(flat->scene);
    view->samples = settings->samples;
    view->background = settings->background;
    memcpy(view->ambient, settings->ambient, sizeof(view->ambient));
    view->lights = flat->lights;
    view->light_count = flat->light_count;
    view->instances = flat->instances;
    view->instance_count = flat->instance_count;
    return 0;
}

int scene_render(struct scene *scene, int width, int height, enum isa isa, struct work *work,
                 struct sheet **sheet)
{
    struct budget *budget = scene_budget(scene);
    size_t nodes = scene_node_count(scene);
    size_t lights = scene_count(scene, SCENE_LIGHT) + ARRAY_LENGTH(studio_rig);
    struct flat_scene flat = {
        .scene = scene,
        .work = work,
        .instances = budget_alloc_array(budget, nodes, sizeof(struct instance)),
        .geometries = budget_alloc_array(budget, nodes, sizeof(struct scene_geometry *)),
        .lights = budget_alloc_array(budget, lights, sizeof(struct light)),
    };
    struct view view = {.width = width, .height = height};
    int error = flat.instances && flat.geometries && flat.lights ? fill_view(&flat, &view) : -ENOMEM;
    if (!error)
        error = view_render(&view, isa, budget, work, sheet);
    budget_free(flat.instances);
    budget_free(flat.geometries);
    budget_free(flat.lights);
    return error;
}
