/*
 * A model becomes one node, which owns a mesh and a material for each of the file's meshes, and has a part
 * for each place where the file shows one. Removing the node thus removes all that the file brought.
 */
#include <assimp/cimport.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/model_import.h"
#include "clients/loader/model_material.h"
#include "clients/loader/model_surface.h"
#include "clients/loader/subcommands.h"
#include "protocol/limits.h"
#include "protocol/text.h"

/* Room for "/mesh" or the like and a number after the model's name. */
enum { SUFFIX_BYTES = 15 };

struct name {
    char text[LIMIT_NAME_BYTES + 1];
};

struct matrix {
    double rows[3][4];
};

struct mesh_state {
    bool has_triangles, mesh_sent, material_sent;
};

struct model {
    const struct command *command;
    const char *name;
    struct model_file file;
    const struct aiScene *scene;
    struct mesh_state *meshes;
    unsigned part_count;
};

static struct name name_within(const struct model *model, const char *kind, unsigned number)
{
    struct name name;
    snprintf(name.text, sizeof(name.text), "%s/%s%u", model->name, kind, number);
    return name;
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

static void emit_root(const struct model *model)
{
    const char *label = model->file.label;
    if (has_keys_of(model->command, VERB_SCENE)) {
        struct command scene = {.verb = &verbs[VERB_SCENE], .scene.name = "."};
        command_share_keys(&scene, model->command);
        scene.scene.visible = 0; /* that key is meant for the node */
        emit(label, &scene);
    }
    emit(label, &(struct command){
                    .verb = &verbs[VERB_REMOVE],
                    .remove = {.name = model->name,
                               .kind = RASTERD_KIND_NODE,
                               .missing = RASTERD_MISSING_IGNORE,
                               .scene = model->command->model.scene},
                });
    struct command node = {.verb = &verbs[VERB_NODE]};
    command_share_keys(&node, model->command);
    node.node.name = model->name;
    emit(label, &node);
}

static void emit_material(const struct model *model, const struct aiMesh *mesh, const char *name)
{
    struct command command = {.verb = &verbs[VERB_MATERIAL]};
    model_material_read(&model->file, model->scene, mesh, &command.material);
    command_share_keys(&command, model->command);
    command.material.name = name;
    command.material.owner = model->name;
    emit(model->file.label, &command);
}

/* `matrix` may be NULL. */
static void emit_surface(const struct model *model, const struct aiMesh *mesh, const char *name,
                         const struct matrix *matrix)
{
    const struct rasterd_model *keys = &model->command->model;
    struct surface surface;
    surface_init(&surface, &model->file, mesh, !keys->color.given);
    if (matrix)
        surface_transform(&surface, matrix->rows);
    size_t numbers = 3 * surface.vertex_count;
    struct command command = {
        .verb = &verbs[VERB_MESH],
        .mesh = {.name = name,
                 .positions = {surface.positions, numbers},
                 .indices = {surface.indices, surface.index_count},
                 .normals = {surface.normals, numbers},
                 .colors = {surface.colors, surface.colors ? numbers : 0},
                 .owner = model->name,
                 .scene = keys->scene},
    };
    emit_mesh(model->file.label, &command);
    surface_finish(&surface);
}

/* Writes a matrix as a node's keys. False if it shears or flattens, which they can't say. */
static bool decompose(const struct matrix *matrix, struct rasterd_node *node)
{
    const double(*m)[4] = matrix->rows;
    double determinant = 0;
    double scale[3];
    for (int i = 0; i < 3; i++) {
        determinant +=
            m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
        scale[i] = hypot(hypot(m[0][i], m[1][i]), m[2][i]);
    }
    if (determinant == 0)
        return false;
    scale[0] = copysign(scale[0], determinant);

    double r[3][3];
    for (int i = 0; i < 9; i++)
        r[i / 3][i % 3] = m[i / 3][i % 3] / scale[i % 3];
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        if (fabs(r[0][i] * r[0][j] + r[1][i] * r[1][j] + r[2][i] * r[2][j]) > 1e-5)
            return false;
    }

    /* Taking x from what is left after z stays exact where y is 90 degrees and z could be anything. */
    double z = atan2(r[1][0], r[0][0]);
    double y = atan2(-r[2][0], hypot(r[0][0], r[1][0]));
    double x = atan2(sin(z) * r[0][2] - cos(z) * r[1][2], cos(z) * r[1][1] - sin(z) * r[0][1]);
    node->position = RASTERD_VECTOR(m[0][3], m[1][3], m[2][3]);
    node->rotation = RASTERD_VECTOR(x * 180 / M_PI, y * 180 / M_PI, z * 180 / M_PI);
    node->scale = RASTERD_VECTOR(scale[0], scale[1], scale[2]);
    return true;
}

static void emit_part(struct model *model, unsigned index, const struct matrix *matrix)
{
    if (model->part_count + 1 >= LIMIT_USER_NODES)
        fail(model->file.label, "the model has more parts than the limit of %d nodes", LIMIT_USER_NODES);
    const struct aiMesh *mesh = model->scene->mMeshes[index];
    struct mesh_state *state = &model->meshes[index];
    struct name name = name_within(model, "part", model->part_count++);
    struct name shared_name = name_within(model, "mesh", index);
    struct command part = {
        .verb = &verbs[VERB_NODE],
        .node = {.name = name.text,
                 .mesh = shared_name.text,
                 .material = shared_name.text,
                 .parent = model->name,
                 .part = RASTERD_ON,
                 .scene = model->command->model.scene},
    };
    if (!state->material_sent)
        emit_material(model, mesh, shared_name.text);
    state->material_sent = true;

    if (!decompose(matrix, &part.node)) {
        emit_surface(model, mesh, name.text, matrix);
        part.node.mesh = name.text;
    } else if (!state->mesh_sent) {
        emit_surface(model, mesh, shared_name.text, NULL);
        state->mesh_sent = true;
    }
    emit(model->file.label, &part);
}

static void emit_parts(struct model *model, const struct aiNode *node, const struct matrix *parent)
{
    float local[4][4];
    memcpy(local, &node->mTransformation, sizeof(local));
    struct matrix matrix;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = column == 3 ? parent->rows[row][3] : 0;
            for (int i = 0; i < 3; i++)
                sum += parent->rows[row][i] * local[i][column];
            matrix.rows[row][column] = sum;
        }
    }
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        if (model->meshes[node->mMeshes[i]].has_triangles)
            emit_part(model, node->mMeshes[i], &matrix);
    }
    for (unsigned i = 0; i < node->mNumChildren; i++)
        emit_parts(model, node->mChildren[i], &matrix);
}

static void check_keys(const struct model *model)
{
    const char *material = model->command->model.material;
    if (strlen(model->name) > LIMIT_NAME_BYTES - SUFFIX_BYTES)
        fail("model name=", "the limit is %d bytes", LIMIT_NAME_BYTES - SUFFIX_BYTES);
    if (material && *material && has_keys_of(model->command, VERB_MATERIAL))
        fail("model material=",
             "this replaces the file's materials, so keys that change those can't go with it");
}

void model_main(int count, char **words)
{
    struct arena arena = {0};
    struct command *command;
    struct refusal refusal;
    if (text_parse_words(count, words, &arena, &command, NULL, &refusal) < 0)
        fail("rasterd-loader", "%s", refusal.message);
    struct model model = {.command = command, .name = command->model.name ? command->model.name : "model"};
    check_keys(&model);

    model_file_read(&model.file, command->model.file);
    model.scene = model_import(&model.file);
    model.meshes = allocate(model.file.label, model.scene->mNumMeshes, sizeof(*model.meshes));
    for (unsigned i = 0; i < model.scene->mNumMeshes; i++)
        model.meshes[i].has_triangles = surface_count_triangles(model.scene->mMeshes[i]) > 0;

    emit_root(&model);
    if (model.scene->mRootNode)
        emit_parts(&model, model.scene->mRootNode,
                   &(struct matrix){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}});
    if (model.part_count == 0)
        fail(model.file.label, "the file has no triangles");

    free(model.meshes);
    aiReleaseImport(model.scene);
    model_file_finish(&model.file);
    arena_finish(&arena);
}
