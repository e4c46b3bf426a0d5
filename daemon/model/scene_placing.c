#include "model/scene_placing.h"

#include <errno.h>

#include "model/affine.h"
#include "model/pose.h"
#include "model/stage.h"

enum { OBJECTS_PER_YIELD = 256 };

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

int scene_flat_fill(struct scene_flat *flat)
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
