#include "server/scene_verbs.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "model/body.h"
#include "model/scene_objects.h"
#include "model/scene_shapes.h"
#include "protocol/command.h"
#include "protocol/limits.h"
#include "server/motion_verbs.h"
#include "server/particle_verbs.h"
#include "server/scene_verbs_keys.h"
#include "server/scene_verbs_material.h"
#include "server/scene_verbs_mesh.h"
#include "server/scene_verbs_setting.h"
#include "server/terrain_verb.h"
#include "server/voxel_verbs.h"

SAME_ORDER(RASTERD_TOPOLOGY_POINTS, TOPOLOGY_POINTS);

/* Looking for the nearest name happens on the event loop. */
enum { MAX_OBJECTS_SEARCHED = 8192 };
/* So does removing, which takes turns with other work. */
enum { REMOVED_AT_ONCE = 256 };

static const char *const kind_names[] = {
    [SCENE_NODE] = "node",
    [SCENE_LIGHT] = "light",
    [SCENE_MESH] = "mesh",
    [SCENE_MATERIAL] = "material",
};

int scene_refuse_unknown(const struct scene *scene, enum scene_kind kind, const char *name, const char *label,
                         bool offer_shapes, struct refusal *refusal)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strlen(name));
    const struct scene_object *object = scene_first(scene);
    for (int i = 0; object && i < MAX_OBJECTS_SEARCHED; i++, object = scene_next(scene, object)) {
        if (object->entry.key->kind == kind)
            suggestion_offer(&suggestion, object->entry.key->name);
    }
    for (size_t i = 0; offer_shapes && scene_shape_name(i); i++)
        suggestion_offer(&suggestion, scene_shape_name(i));
    refuse(refusal, "%s: the scene has no %s \"%s\"", label, kind_names[kind],
           excerpt(name, strlen(name)).text);
    return refuse_suggest(refusal, &suggestion);
}

/* An empty name gives NULL. */
static int find_key(const struct scene *scene, enum scene_kind kind, const char *name, const char *label,
                    struct scene_key **key, struct refusal *refusal)
{
    const struct scene_object *object = scene_find(scene, kind, name);
    *key = object ? object->entry.key : NULL;
    return object || !*name ? 0 : scene_refuse_unknown(scene, kind, name, label, kind == SCENE_MESH, refusal);
}

static int set_reference(const struct scene *scene, enum scene_kind kind, const char *name, const char *label,
                         struct scene_key **reference, struct refusal *refusal)
{
    if (!name)
        return 0;
    struct scene_key *key;
    int error = find_key(scene, kind, name, label, &key, refusal);
    if (error < 0)
        return error;
    scene_key_unref(*reference);
    *reference = scene_key_ref(key);
    return 0;
}

static int set_parent(struct scene *scene, struct scene_object *object, const char *name, const char *label,
                      struct refusal *refusal)
{
    if (!name)
        return 0;
    struct scene_key *parent;
    int error = find_key(scene, SCENE_NODE, name, label, &parent, refusal);
    if (error < 0)
        return error;
    error = scene_set_parent(scene, object, parent, LIMIT_NODE_DEPTH);
    if (error == -ELOOP)
        return refuse(refusal, "%s: \"%s\" is this node or lies under it, which would make a cycle", label,
                      excerpt(name, strlen(name)).text);
    if (error == -E2BIG)
        return refuse(refusal, "%s: nodes would nest deeper than the limit of %d", label, LIMIT_NODE_DEPTH);
    return error;
}

static int apply_material(struct scene *scene, const struct rasterd_material *keys,
                          struct image *const images[MAP_COUNT], struct refusal *refusal)
{
    struct scene_object *object = scene_edit(scene, SCENE_MATERIAL, keys->name);
    if (!object)
        return -ENOMEM;
    material_keys_apply(&object->material, keys, images);
    return set_parent(scene, object, keys->owner, "material owner=", refusal);
}

static int apply_mesh(struct scene *scene, const struct rasterd_mesh *keys, const struct mesh_upload *upload,
                      struct refusal *refusal)
{
    struct scene_object *object = scene_edit(scene, SCENE_MESH, keys->name);
    if (!object)
        return -ENOMEM;
    enum topology topology = object->geometry ? object->geometry->topology : TOPOLOGY_TRIANGLES;
    if (keys->topology)
        topology = (enum topology)(keys->topology - 1);
    int error = mesh_upload_apply(upload, topology, scene_budget(scene), &object->geometry, refusal);
    return error < 0 ? error : set_parent(scene, object, keys->owner, "mesh owner=", refusal);
}

/* A built-in shape becomes a mesh like any other when it is first named. */
static int provide_shape(struct scene *scene, const char *name)
{
    if (!name || scene_find(scene, SCENE_MESH, name))
        return 0;
    struct scene_geometry *geometry = NULL;
    int error = scene_shape_create(name, scene_budget(scene), &geometry);
    if (error < 0)
        return error == -ENOENT ? 0 : error;
    struct scene_object *object = scene_edit(scene, SCENE_MESH, name);
    if (!object) {
        scene_geometry_unref(geometry);
        return -ENOMEM;
    }
    object->geometry = geometry;
    return 0;
}

static int set_quaternion(double to[4], struct rasterd_points from, struct refusal *refusal)
{
    if (!from.values)
        return 0;
    if (from.count != 4 || (from.percent && memchr(from.percent, 1, from.count)))
        return refuse(refusal, "node quaternion=: expected four plain numbers X,Y,Z,W");
    double length = hypot(hypot(from.values[0], from.values[1]), hypot(from.values[2], from.values[3]));
    if (length == 0)
        return refuse(refusal, "node quaternion=: 0,0,0,0 is not a turn; 0,0,0,1 is none");
    for (int i = 0; i < 4; i++)
        to[i] = from.values[i] / length;
    return 0;
}

static int apply_node(struct scene *scene, const struct rasterd_node *keys, int64_t now,
                      struct refusal *refusal)
{
    struct scene_object *object = scene_edit(scene, SCENE_NODE, keys->name);
    if (!object)
        return -ENOMEM;
    struct scene_node *node = &object->node;
    set_vector(node->position, keys->position);
    set_vector(node->rotation, keys->rotation);
    set_vector(node->scale, keys->scale);
    set_switch(&node->visible, keys->visible);
    set_switch(&node->is_part, keys->part);
    if (keys->mesh) {
        body_unref(node->body);
        node->body = NULL;
    }

    int error = set_quaternion(node->quaternion, keys->quaternion, refusal);
    if (!error)
        error = motion_verbs_stop_glides(scene, object, keys);
    if (!error)
        error = provide_shape(scene, keys->mesh);
    if (!error)
        error = set_reference(scene, SCENE_MESH, keys->mesh, "node mesh=", &node->mesh, refusal);
    if (!error)
        error =
            set_reference(scene, SCENE_MATERIAL, keys->material, "node material=", &node->material, refusal);
    if (!error)
        error = set_parent(scene, object, keys->parent, "node parent=", refusal);
    return error < 0 ? error : motion_verbs_play(scene, object, keys, now, refusal);
}

int scene_verbs_set_body(struct scene *scene, const struct command *command, struct body *body, int64_t now,
                         struct refusal *refusal)
{
    struct command node = {.verb = &verbs[VERB_NODE]};
    command_share_keys(&node, command);
    node.node.name = *(const char *const *)command_value(command, &command->verb->fields[0]);
    struct scene_object *object = scene_edit(scene, SCENE_NODE, node.node.name);
    if (!object) {
        body_unref(body);
        return -ENOMEM;
    }
    scene_key_unref(object->node.mesh);
    object->node.mesh = NULL;
    body_unref(object->node.body);
    object->node.body = body;
    return apply_node(scene, &node.node, now, refusal);
}

static int apply_remove(struct scene *scene, const struct rasterd_remove *keys, struct refusal *refusal)
{
    static const enum scene_kind kinds[] = {
        [RASTERD_KIND_NODE] = SCENE_NODE,
        [RASTERD_KIND_LIGHT] = SCENE_LIGHT,
        [RASTERD_KIND_MESH] = SCENE_MESH,
        [RASTERD_KIND_MATERIAL] = SCENE_MATERIAL,
    };
    const struct scene_object *object = scene_find(scene, kinds[keys->kind], keys->name);
    if (object)
        return scene_remove(scene, object->entry.key, &(size_t){REMOVED_AT_ONCE});
    if (keys->missing == RASTERD_MISSING_IGNORE)
        return 0;
    return scene_refuse_unknown(scene, kinds[keys->kind], keys->name, "remove", false, refusal);
}

int scene_verbs_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                      struct refusal *refusal)
{
    if (scene_motion(scene)->any && !motion_verbs_keep_surveys(command))
        scene_motion_forget(scene_motion(scene));
    switch (command->verb->kind) {
    case VERB_SCENE:
        scene_keys_apply(scene_edit_settings(scene), &command->scene);
        return 0;
    case VERB_CAMERA:
        if (inputs->turning)
            turning_reset(inputs->turning);
        return camera_keys_apply(scene, &command->camera, refusal);
    case VERB_LIGHT:
        return light_keys_apply(scene, &command->light, refusal);
    case VERB_MATERIAL:
        return apply_material(scene, &command->material, inputs->maps, refusal);
    case VERB_MESH:
        return apply_mesh(scene, &command->mesh, inputs->upload, refusal);
    case VERB_NODE:
        return apply_node(scene, &command->node, inputs->now, refusal);
    case VERB_TERRAIN:
        return terrain_verb_apply(scene, command, inputs, refusal);
    case VERB_PARTICLES:
        return particle_verbs_apply(scene, command, inputs, refusal);
    case VERB_VOXELS:
        return voxel_verbs_apply(scene, command, inputs, refusal);
    case VERB_KEYFRAMES:
    case VERB_MORPH:
    case VERB_JOINT:
        return motion_verbs_apply(scene, command, mesh_upload_lists(inputs->upload), inputs->now, refusal);
    case VERB_REMOVE:
        return apply_remove(scene, &command->remove, refusal);
    default:
        return refuse(refusal, "%s does not act on a scene", command->verb->name);
    }
}
