/*
 * A model becomes one node, with the file's nodes under it. It owns a mesh and a material for each of the
 * file's meshes, so removing it removes all that the file brought.
 */
#include "clients/loader/model_send.h"

#include <string.h>

#include "clients/loader/assimp.h"
#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/gltf.h"
#include "clients/loader/model_points.h"
#include "clients/loader/model_surface.h"
#include "clients/loader/subcommands.h"
#include "clients/loader/vox.h"
#include "protocol/limits.h"
#include "protocol/text.h"
#include "protocol/validate.h"

/* Room for "/texture" or the like and a number after the model's name. */
enum { SUFFIX_BYTES = 15 };

bool is_usable_name(const char *name)
{
    struct refusal refusal;
    return name &&
           command_validate(&(struct command){.verb = &verbs[VERB_NODE], .node.name = name}, &refusal) == 0;
}

static bool has_keys_of(const struct command *command, enum verb_kind kind)
{
    struct command other = {.verb = &verbs[kind]};
    command_share_keys(&other, command);
    for (size_t i = 0; i < other.verb->field_count; i++) {
        const struct field *field = &other.verb->fields[i];
        if (command_given(&other, field) && strcmp(field->name, "scene") != 0 &&
            strcmp(field->name, "visible") != 0)
            return true;
    }
    return false;
}

static void send_root(const struct sender *sender)
{
    const char *label = sender->model->file.label;
    if (has_keys_of(sender->command, VERB_SCENE)) {
        struct command scene = {.verb = &verbs[VERB_SCENE], .scene.name = "."};
        command_share_keys(&scene, sender->command);
        scene.scene.visible = 0; /* that key is meant for the node */
        emit(label, &scene);
    }
    emit(label, &(struct command){
                    .verb = &verbs[VERB_REMOVE],
                    .remove = {.name = sender->name,
                               .kind = RASTERD_KIND_NODE,
                               .missing = RASTERD_MISSING_IGNORE,
                               .scene = sender->scene},
                });
    /* A new model is not seen from where somebody turned the last one to. */
    emit(label, &(struct command){.verb = &verbs[VERB_CAMERA], .camera.scene = sender->scene});
    emit(label, &(struct command){.verb = &verbs[VERB_NODE],
                                  .node = {.name = sender->name, .scene = sender->scene}});
}

/* These come last, because `animation=` must find its clip. */
static void send_root_keys(const struct sender *sender)
{
    struct command node = {.verb = &verbs[VERB_NODE]};
    command_share_keys(&node, sender->command);
    node.node.name = sender->name;
    emit(sender->model->file.label, &node);
}

static void send_surface(const struct sender *sender, struct model_mesh mesh)
{
    static const enum rasterd_topology topologies[] = {
        [1] = RASTERD_TOPOLOGY_POINTS, [2] = RASTERD_TOPOLOGY_LINES, [3] = 0};
    if (sender->command->model.color.given)
        mesh.arrays[ARRAY_COLORS].values = NULL;
    struct surface surface;
    surface_init(&surface, &sender->model->file, &mesh);
    struct command command = {
        .verb = &verbs[VERB_MESH],
        .mesh = {.name = mesh.name,
                 .topology = topologies[mesh.corners],
                 .positions = surface.arrays[ARRAY_POSITIONS],
                 .normals = surface.arrays[ARRAY_NORMALS],
                 .uvs = surface.arrays[ARRAY_UVS],
                 .colors = surface.arrays[ARRAY_COLORS],
                 .joints = surface.arrays[ARRAY_JOINTS],
                 .weights = surface.arrays[ARRAY_WEIGHTS],
                 .morphs = surface.morphs,
                 .morphnormals = surface.morph_normals,
                 .indices = surface.indices,
                 .owner = sender->name,
                 .scene = sender->scene},
    };
    emit_in_chunks(sender->model->file.label, &command);
    surface_finish(&surface);
}

/* Gives the name of the mesh and of its material. */
static const char *send_mesh(struct sender *sender, struct model_mesh *mesh)
{
    if (!mesh->name) {
        mesh->name = model_format(sender->model, "%s/mesh%zu", sender->name, sender->mesh_count++);
        send_material(sender, mesh, mesh->name);
        send_surface(sender, *mesh);
    }
    return mesh->name;
}

/* Voxels have their own colours, so they need a material only for the user's keys. */
static const char *voxel_material(struct sender *sender)
{
    static const struct model_material matt = {
        .keys = {.color = {.r = 1, .g = 1, .b = 1, .a = 1, .given = true}, .specular = {.given = true}}};
    if (!has_keys_of(sender->command, VERB_MATERIAL))
        return NULL;
    const char *name = model_format(sender->model, "%s/mesh0", sender->name);
    if (!sender->mesh_count)
        send_material(sender, &(struct model_mesh){.corners = 3, .material = &matt}, name);
    sender->mesh_count = 1;
    return name;
}

/* The file's name for a node serves where it can. */
static const char *choose_name(struct sender *sender, const char *title)
{
    struct model *model = sender->model;
    if (json_object_size(sender->node_names) + 1 >= LIMIT_USER_NODES)
        fail(model->file.label, "the model has more parts than the limit of %d nodes", LIMIT_USER_NODES);
    const char *name = title && *title ? model_format(model, "%s/%s", sender->name, title) : NULL;
    while (!is_usable_name(name) || json_object_get(sender->node_names, name))
        name = model_format(model, "%s/part%zu", sender->name, sender->node_count++);
    if (json_object_set_new_nocheck(sender->node_names, name, json_null()) < 0)
        fail(model->file.label, "out of memory");
    return name;
}

/* `keys` has its place. `mesh` may be NULL. */
static const char *send_child(struct sender *sender, const char *parent, const char *title,
                              struct model_mesh *mesh, struct rasterd_node keys)
{
    keys.name = choose_name(sender, title);
    keys.parent = parent;
    keys.part = RASTERD_ON;
    keys.scene = sender->scene;
    if (mesh)
        keys.mesh = keys.material = send_mesh(sender, mesh);
    emit(sender->model->file.label, &(struct command){.verb = &verbs[VERB_NODE], .node = keys});
    return keys.name;
}

static struct rasterd_node turn_keys(const double quaternion[4])
{
    bool turns = quaternion[0] != 0 || quaternion[1] != 0 || quaternion[2] != 0;
    return turns ? (struct rasterd_node){.quaternion = {quaternion, 4}} : (struct rasterd_node){0};
}

static void drop_empty_parts(struct model_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->part_count; i++) {
        if (node->parts[i].mesh->index_count)
            node->parts[count++] = node->parts[i];
    }
    node->part_count = count;
}

static void send_node(struct sender *sender, struct model_node *node, const char *parent, int depth)
{
    if (depth >= LIMIT_NODE_DEPTH)
        fail(sender->model->file.label, "its nodes are nested deeper than the limit of %d", LIMIT_NODE_DEPTH);
    drop_empty_parts(node);
    struct rasterd_node keys = turn_keys(node->quaternion), before = turn_keys(node->before);
    keys.position = RASTERD_VECTOR(node->position[0], node->position[1], node->position[2]);
    keys.scale = RASTERD_VECTOR(node->scale[0], node->scale[1], node->scale[2]);
    keys.visible = node->hidden ? RASTERD_OFF : 0;
    if (before.quaternion.count) {
        parent = send_child(sender, parent, NULL, NULL, keys);
        keys = before;
    }

    /* A material on a node with children would cover theirs. */
    bool single = node->part_count == 1 && !node->first_child;
    node->name = send_child(sender, parent, node->title, single ? node->parts[0].mesh : NULL, keys);
    if (node->voxels)
        send_voxels(sender, node->voxels, node->name, voxel_material(sender));
    for (size_t i = 0; i < node->part_count; i++) {
        struct model_part *part = &node->parts[i];
        const char *title =
            node->title && !single ? model_format(sender->model, "%s/%zu", node->title, i) : NULL;
        part->name =
            single ? node->name : send_child(sender, node->name, title, part->mesh, (struct rasterd_node){0});
    }
    for (struct model_node *child = node->first_child; child; child = child->next)
        send_node(sender, child, node->name, depth + 1);
}

static void check_keys(const struct sender *sender)
{
    const char *material = sender->command->model.material;
    if (strlen(sender->name) > LIMIT_NAME_BYTES - SUFFIX_BYTES)
        fail("model name=", "the limit is %d bytes", LIMIT_NAME_BYTES - SUFFIX_BYTES);
    if (material && *material && has_keys_of(sender->command, VERB_MATERIAL))
        fail("model material=",
             "this replaces the file's materials, so keys that change those can't go with it");
}

void model_main(int count, char **words)
{
    struct model model = {0};
    struct command *command = NULL;
    struct refusal refusal;
    if (text_parse_words(count, words, &model.arena, &command, NULL, &refusal) < 0)
        fail("rasterd-model-loader", "%s", refusal.message);
    struct sender sender = {
        .model = &model,
        .command = command,
        .name = command->model.name ? command->model.name : "model",
        .scene = command->model.scene,
        .node_names = json_object(),
    };
    check_keys(&sender);

    model_file_read(&model.file, command->model.file);
    if (model.file.format == MODEL_VOX)
        vox_read(&model);
    else if (model.file.format == MODEL_XYZ)
        model_xyz_read(&model);
    else if (model.file.is_cloud)
        model_ply_read_cloud(&model);
    else if (!model_file_is_gltf(&model.file) || !gltf_read(&model))
        assimp_read(&model);

    send_root(&sender);
    for (struct model_node *node = model.root.first_child; node; node = node->next)
        send_node(&sender, node, sender.name, 1);
    if (model.file.format == MODEL_VOX && !sender.has_voxels)
        fail(model.file.label, "the file has no voxels");
    if (model.file.format != MODEL_VOX && sender.mesh_count == 0)
        fail(model.file.label, "the file has no triangles, lines or points");
    send_texture_removals(&sender);
    send_motion(&sender);
    send_root_keys(&sender);

    json_decref(sender.node_names);
    model_file_finish(&model.file);
    arena_finish(&model.arena);
}
