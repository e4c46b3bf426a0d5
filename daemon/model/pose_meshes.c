/* Skins and morph targets: from a pose's transforms and weights to deformed meshes. */
#include "model/pose_nodes.h"

#include <errno.h>

#include "base/excess.h"
#include "mesh/deform.h"
#include "model/affine.h"
#include "protocol/limits.h"

/* A joint costs about as much as moving this many vertices. */
#define JOINT_VERTICES 32

/* Shared by the threads of one pose_deform; each writes only its own nodes' `deformed`. */
struct shaping {
    struct pose *pose;
    struct moment moment;
    uint32_t *numbers; /* of the nodes to deform */
};

static const float *floats_of(const struct posed *node, enum scene_array_kind kind)
{
    bool bends = node->geometry && node->geometry->topology == TOPOLOGY_TRIANGLES;
    const struct scene_array *array = bends ? node->geometry->arrays[kind] : NULL;
    return array ? array->values : NULL;
}

static bool is_skinned(const struct posed *node)
{
    return node->skin && floats_of(node, SCENE_JOINTS) && floats_of(node, SCENE_WEIGHTS);
}

static bool is_morphed(const struct posed *node)
{
    return node->morpher && floats_of(node, SCENE_MORPHS);
}

void posed_note_shape(const struct pose *pose, struct posed *node)
{
    const struct track *weights = is_morphed(node) ? node->morpher->tracks[TRACK_WEIGHTS] : NULL;
    if (weights)
        node->shape =
            POSED_KEYED | (!node->morpher->freezer && weights->times->count > 1 ? POSED_PLAYING : 0);
    for (size_t i = 0; is_skinned(node) && i < node->skin->motion->joint_count; i++) {
        const struct posed *joint = pose_find(pose, node->skin->motion->joints[i].node);
        node->shape |= joint ? joint->placement : 0;
    }
}

/* A vertex that several clusters share moves in each, so a mesh counts for half its triangles at least. */
static uint64_t vertices_of(const struct posed *node)
{
    const struct scene_array *indices = node->geometry->arrays[SCENE_INDICES];
    size_t vertices = node->geometry->arrays[SCENE_POSITIONS]->count / 3;
    return indices && indices->count / 6 > vertices ? indices->count / 6 : vertices;
}

int pose_check_deformation(struct pose *pose, struct work *work)
{
    uint64_t moves = 0, skinned = 0;
    int error = 0;
    for (size_t i = 0; i < pose->count && !error; i++) {
        const struct posed *node = &pose->nodes[i];
        if (is_skinned(node)) {
            skinned += vertices_of(node);
            moves += vertices_of(node) + JOINT_VERTICES * (uint64_t)node->skin->motion->joint_count;
        }
        if (is_morphed(node))
            moves += vertices_of(node) * (node->geometry->arrays[SCENE_MORPHS]->count /
                                          node->geometry->arrays[SCENE_POSITIONS]->count);
        error = moves > LIMIT_POSE_VERTICES ? -EXCESS_DEFORMATION : pose_yield(work, i);
    }
    pose->moves = moves;
    /* Each has a position and a normal of its own. */
    return !error && skinned * sizeof(float[6]) > pose->budget->limit ? -ENOMEM : error;
}

/* Leaves out the targets that have no weight, which are often most. */
static size_t list_morphs(const struct posed *node, struct moment moment, struct morph *morphs)
{
    const struct posed *morpher = node->morpher;
    const struct scene_array *given = morpher->motion->weights;
    double weights[LIMIT_MORPH_TARGETS];
    size_t weight_count = 0, count = 0;
    if (posed_sample(morpher, TRACK_WEIGHTS, moment, weights))
        weight_count = track_width(morpher->tracks[TRACK_WEIGHTS]);
    else
        for (; given && weight_count < given->count; weight_count++)
            weights[weight_count] = ((const float *)given->values)[weight_count];

    const float *positions = floats_of(node, SCENE_MORPHS), *normals = floats_of(node, SCENE_MORPH_NORMALS);
    size_t stride = node->geometry->arrays[SCENE_POSITIONS]->count;
    size_t targets = node->geometry->arrays[SCENE_MORPHS]->count / stride;
    for (size_t i = 0; i < weight_count && i < targets; i++)
        if (weights[i] != 0)
            morphs[count++] = (struct morph){positions + i * stride, normals ? normals + i * stride : NULL,
                                             (float)weights[i]};
    return count;
}

/*
 * Joints alone place a skinned mesh. It is still kept in its node's space, where its numbers stay small and
 * a mirroring node turns its faces, unless that space is flat. A joint that is lost, or was never given and
 * so takes the extra last matrix, leaves its vertices there.
 */
static void fill_matrices(const struct pose *pose, const struct posed *node, struct skin_matrix *matrices)
{
    const struct motion *skin = node->skin->motion;
    double to_node[3][4];
    bool invertible = affine_invert(node->world, to_node);
    for (size_t i = 0; i <= skin->joint_count; i++) {
        const struct posed *joint = i < skin->joint_count ? pose_find(pose, skin->joints[i].node) : NULL;
        double matrix[3][4];
        affine_identity(matrix);
        if (joint && invertible) {
            affine_multiply(to_node, joint->world, matrix);
            affine_multiply(matrix, skin->joints[i].bind, matrix);
        }
        for (int column = 0; column < 4; column++)
            for (int row = 0; row < 4; row++)
                matrices[i].columns[column][row] = row < 3 ? (float)matrix[row][column] : 0;
    }
}

static int deform_node(void *data, int index, int slot, struct work *work)
{
    const struct shaping *shaping = data;
    const struct pose *pose = shaping->pose;
    struct posed *node = &pose->nodes[shaping->numbers[index]];
    mesh_unref(node->deformed);
    node->deformed = NULL;

    struct morph morphs[LIMIT_MORPH_TARGETS];
    struct deformation deformation = {.morphs = morphs};
    if (is_morphed(node))
        deformation.morph_count = list_morphs(node, shaping->moment, morphs);
    struct skin_matrix *matrices = NULL;
    if (is_skinned(node)) {
        deformation.joints = floats_of(node, SCENE_JOINTS);
        deformation.weights = floats_of(node, SCENE_WEIGHTS);
        deformation.joint_count = node->skin->motion->joint_count + 1;
        deformation.matrices = matrices =
            budget_alloc_array(pose->budget, deformation.joint_count, sizeof *matrices);
        if (!matrices)
            return -ENOMEM;
        fill_matrices(pose, node, matrices);
    }
    int error = matrices || deformation.morph_count
                    ? mesh_deform(node->geometry->mesh, &deformation, pose->budget, work, &node->deformed)
                    : 0;
    budget_free(matrices);
    return error;
}

int pose_deform(struct pose *pose, struct moment moment, struct work *work)
{
    struct shaping shaping = {pose, moment, budget_alloc_array(pose->budget, pose->count, sizeof(uint32_t))};
    if (!shaping.numbers)
        return -ENOMEM;
    int count = 0, error = 0;
    for (size_t i = 0; i < pose->count && !error; i++) {
        if (is_skinned(&pose->nodes[i]) || is_morphed(&pose->nodes[i]))
            shaping.numbers[count++] = (uint32_t)i;
        error = pose_yield(work, i);
    }
    if (!error)
        error = work_parallel(work, count, deform_node, &shaping);
    budget_free(shaping.numbers);
    return error;
}
