#include "model/scene_objects.h"

#include <errno.h>
#include <string.h>

#include "model/body.h"
#include "model/lineage.h"

/* Who may change it is told in scene.h. */
struct scene {
    atomic_size_t refs;
    struct stamp stamp;
    struct scene_settings settings;
    struct scene_map map;
    struct scene_object root; /* only its links to children are used */
    size_t counts[SCENE_KIND_COUNT];
    struct scene_motion motion;
    struct lineage *lineage; /* referenced */
};

static const struct scene_settings default_settings = {
    .ambient = {0.2F, 0.2F, 0.2F},
    .samples = 4,
    .cull = true,
    .environment = 1,
    .exposure = 1,
    .shadow_size = 2048,
    .bounces = 12,
};

static const struct scene_light default_light = {
    .type = LIGHT_DIRECTIONAL,
    .color = {1, 1, 1},
    .intensity = 1,
    .casts_shadows = true,
    .angle = 30,
};

void scene_light_direction(const struct scene_light *light, double direction[3])
{
    for (int i = 0; i < 3; i++)
        direction[i] = light->aim[i] - (light->aim_is_direction ? 0 : light->from[i]);
}

static struct scene_entry *object_copy(const struct scene_entry *entry, struct budget *budget)
{
    struct scene_object *copy = budget_alloc(budget, sizeof(*copy));
    if (!copy)
        return NULL;
    /* Not the reference count, which other threads may be changing. */
    memcpy(&copy->entry + 1, entry + 1, sizeof(*copy) - sizeof(*entry));
    atomic_init(&copy->entry.refs, 1);
    copy->entry.key = scene_key_ref(entry->key);
    if (entry->key->kind == SCENE_NODE) {
        scene_key_ref(copy->node.mesh);
        scene_key_ref(copy->node.material);
        motion_ref(copy->node.motion);
        body_ref(copy->node.body);
    } else if (entry->key->kind == SCENE_MESH) {
        scene_geometry_ref(copy->geometry);
    } else if (entry->key->kind == SCENE_MATERIAL) {
        scene_material_ref_maps(&copy->material);
    }
    return &copy->entry;
}

static void object_destroy(struct scene_entry *entry)
{
    struct scene_object *object = (struct scene_object *)entry;
    if (entry->key->kind == SCENE_NODE) {
        scene_key_unref(object->node.mesh);
        scene_key_unref(object->node.material);
        motion_unref(object->node.motion);
        body_unref(object->node.body);
    } else if (entry->key->kind == SCENE_MESH) {
        scene_geometry_unref(object->geometry);
    } else if (entry->key->kind == SCENE_MATERIAL) {
        scene_material_unref_maps(&object->material);
    }
    scene_key_unref(entry->key);
    budget_free(object);
}

static const struct scene_entry_type object_type = {object_copy, object_destroy};

static struct scene_object *object_create(struct budget *budget, enum scene_kind kind, const char *name)
{
    struct scene_object *object = budget_zalloc(budget, 1, sizeof(*object));
    if (!object)
        return NULL;
    atomic_init(&object->entry.refs, 1);
    object->entry.key = scene_key_create(budget, kind, name);
    if (!object->entry.key) {
        budget_free(object);
        return NULL;
    }
    if (kind == SCENE_NODE) {
        object->node = (struct scene_node){.scale = {1, 1, 1}, .quaternion = {0, 0, 0, 1}, .visible = true};
        object->height = 1;
    } else if (kind == SCENE_LIGHT) {
        object->light = default_light;
    } else if (kind == SCENE_MATERIAL) {
        object->material = scene_default_material;
    }
    return object;
}

/* Takes over a reference to the lineage. */
static struct scene *create_in(struct lineage *lineage, struct budget *budget)
{
    struct scene *scene = budget_zalloc(budget, 1, sizeof(*scene));
    if (!scene) {
        lineage_unref(lineage);
        return NULL;
    }
    scene->lineage = lineage;
    atomic_init(&scene->refs, 1);
    scene->settings = default_settings;
    scene->map = (struct scene_map){.type = &object_type, .budget = budget};
    return scene;
}

struct scene *scene_create(struct budget *budget)
{
    struct lineage *lineage = lineage_create(budget);
    return lineage ? create_in(lineage, budget) : NULL;
}

struct scene *scene_copy(const struct scene *scene)
{
    struct scene *copy = create_in(lineage_ref(scene->lineage), scene->map.budget);
    if (!copy)
        return NULL;
    copy->settings = scene->settings;
    copy->map = scene_map_copy(&scene->map);
    copy->root.first_child = scene->root.first_child;
    copy->root.last_child = scene->root.last_child;
    memcpy(copy->counts, scene->counts, sizeof(copy->counts));
    scene_motion_copy(&copy->motion, &scene->motion);
    return copy;
}

int scene_node_geometry(const struct scene *scene, const struct scene_node *node, struct work *work,
                        struct scene_geometry **geometry)
{
    const struct scene_object *shape = scene_get(scene, node->mesh);
    *geometry = shape ? shape->geometry : NULL;
    int error = node->body ? body_outline(node->body, scene->map.budget, work, geometry) : 0;
    return error || !*geometry ? error : scene_geometry_build_mesh(*geometry, scene->map.budget, work);
}

struct scene *scene_ref(struct scene *scene)
{
    if (scene)
        atomic_fetch_add(&scene->refs, 1);
    return scene;
}

void scene_unref(struct scene *scene)
{
    if (!scene || atomic_fetch_sub(&scene->refs, 1) > 1)
        return;
    lineage_unref(scene->lineage);
    scene_map_finish(&scene->map);
    scene_motion_forget(&scene->motion);
    budget_free(scene);
}

size_t scene_node_count(const struct scene *scene)
{
    return scene ? scene->counts[SCENE_NODE] : 0;
}

bool scene_orbits(const struct scene *scene)
{
    return scene && scene->settings.orbit;
}

struct scene_motion *scene_motion(struct scene *scene)
{
    return &scene->motion;
}

void scene_note_motion(struct scene *scene, const struct scene_object *node)
{
    scene->motion.any = true;
    scene_map_mark(&scene->map, node->entry.key);
}

void scene_each_with_motion(const struct scene *scene,
                            void (*visit)(void *data, const struct scene_entry *node), void *data)
{
    scene_map_each_marked(&scene->map, visit, data);
}

struct stamp *scene_stamp(struct scene *scene)
{
    return &scene->stamp;
}

const struct scene_map *scene_objects(const struct scene *scene)
{
    return &scene->map;
}

struct lineage *scene_lineage(const struct scene *scene)
{
    return scene->lineage;
}

size_t scene_count(const struct scene *scene, enum scene_kind kind)
{
    return scene->counts[kind];
}

struct budget *scene_budget(const struct scene *scene)
{
    return scene->map.budget;
}

const struct scene_settings *scene_settings(const struct scene *scene)
{
    return &scene->settings;
}

struct scene_settings *scene_edit_settings(struct scene *scene)
{
    return &scene->settings;
}

const struct scene_object *scene_find(const struct scene *scene, enum scene_kind kind, const char *name)
{
    return (const struct scene_object *)scene_map_find(&scene->map, kind, name);
}

const struct scene_object *scene_get(const struct scene *scene, const struct scene_key *key)
{
    return key ? (const struct scene_object *)scene_map_get(&scene->map, key) : NULL;
}

const struct scene_object *scene_first(const struct scene *scene)
{
    return scene_get(scene, scene->root.first_child);
}

const struct scene_object *scene_next(const struct scene *scene, const struct scene_object *object)
{
    if (!object)
        return scene_first(scene);
    if (object->first_child)
        return scene_get(scene, object->first_child);
    while (object && !object->next)
        object = scene_get(scene, object->parent);
    return object ? scene_get(scene, object->next) : NULL;
}

/* A NULL key gives the root. */
static struct scene_object *edit_key(struct scene *scene, const struct scene_key *key)
{
    return key ? (struct scene_object *)scene_map_edit(&scene->map, key) : &scene->root;
}

static int attach(struct scene *scene, struct scene_object *object, const struct scene_key *parent_key)
{
    struct scene_object *parent = edit_key(scene, parent_key);
    struct scene_object *last = parent ? edit_key(scene, parent->last_child) : NULL;
    if (!last)
        return -ENOMEM;
    object->arrival = lineage_serial(scene->lineage);
    object->parent = parent_key;
    object->previous = parent->last_child;
    object->next = NULL;
    *(parent->last_child ? &last->next : &parent->first_child) = object->entry.key;
    parent->last_child = object->entry.key;

    int height = object->height;
    for (const struct scene_object *above = scene_get(scene, parent_key); above;
         above = scene_get(scene, above->parent)) {
        if (above->height >= ++height)
            continue;
        struct scene_object *raised = edit_key(scene, above->entry.key);
        if (!raised)
            return -ENOMEM;
        raised->height = height;
        above = raised;
    }
    return 0;
}

static int detach(struct scene *scene, const struct scene_object *object)
{
    struct scene_object *parent = edit_key(scene, object->parent);
    struct scene_object *previous = edit_key(scene, object->previous);
    struct scene_object *next = edit_key(scene, object->next);
    if (!parent || !previous || !next)
        return -ENOMEM;
    *(object->previous ? &previous->next : &parent->first_child) = object->next;
    *(object->next ? &next->previous : &parent->last_child) = object->previous;
    return 0;
}

struct scene_object *scene_edit(struct scene *scene, enum scene_kind kind, const char *name)
{
    const struct scene_object *found = scene_find(scene, kind, name);
    if (found)
        return edit_key(scene, found->entry.key);

    struct scene_object *object = object_create(scene->map.budget, kind, name);
    if (!object || scene_map_add(&scene->map, &object->entry) < 0 || attach(scene, object, NULL) < 0)
        return NULL;
    scene->counts[kind]++;
    return object;
}

/* Heights aren't lowered when a child leaves, so one that seems too great has to be checked. */
static bool fits_in_levels(const struct scene *scene, const struct scene_object *object, int levels)
{
    if (object->height <= levels)
        return true;
    if (levels <= 0)
        return false;
    for (const struct scene_object *child = scene_get(scene, object->first_child); child;
         child = scene_get(scene, child->next)) {
        if (!fits_in_levels(scene, child, levels - 1))
            return false;
    }
    return true;
}

int scene_set_parent(struct scene *scene, struct scene_object *object, const struct scene_key *parent,
                     int max_depth)
{
    if (object->parent == parent)
        return 0;
    int depth = 0;
    for (const struct scene_key *above = parent; above; above = scene_get(scene, above)->parent) {
        if (above == object->entry.key)
            return -ELOOP;
        depth++;
    }
    if (!fits_in_levels(scene, object, max_depth - depth))
        return -E2BIG;
    object->height = min_int(object->height, max_depth - depth);

    int error = detach(scene, object);
    return error < 0 ? error : attach(scene, object, parent);
}

int scene_remove(struct scene *scene, const struct scene_key *key, size_t *most)
{
    for (const struct scene_key *child; (child = scene_get(scene, key)->first_child);) {
        int error = scene_remove(scene, child, most);
        if (error)
            return error;
    }
    if (!*most)
        return -EINPROGRESS;
    --*most;
    scene->counts[key->kind]--;
    int error = detach(scene, scene_get(scene, key));
    return error ? error : scene_map_remove(&scene->map, key);
}
