/* Copies meshes, nodes, skins and animations out of assimp's scene. */
#include "clients/loader/assimp.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <jansson.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

/* One of assimp's meshes may hold points, lines and triangles, and becomes one of ours for each. */
enum { KINDS = 3 };

/* What assimp advises where a file names no rate. */
static const double usual_ticks_per_second = 25;

struct reader {
    struct model *model;
    const struct aiScene *scene;
    struct model_mesh *meshes;
    struct model_skin *skins; /* one for each of assimp's meshes */
    struct model_node *nodes;
    size_t node_count;
    json_t *node_numbers; /* by name */
};

static struct model_array copy_array(struct model *model, const void *values, size_t count, int width)
{
    if (!values)
        return (struct model_array){0};
    size_t size = width * sizeof(float);
    return (struct model_array){memcpy(model_allocate(model, count, size), values, count * size), width};
}

/* assimp has the origin at the bottom. */
static struct model_array read_uvs(struct model *model, const struct aiMesh *source)
{
    float *uvs = model_allocate(model, source->mNumVertices, 2 * sizeof(*uvs));
    for (size_t i = 0; i < source->mNumVertices; i++) {
        uvs[2 * i] = source->mTextureCoords[0][i].x;
        uvs[2 * i + 1] = 1 - source->mTextureCoords[0][i].y;
    }
    return (struct model_array){uvs, 2};
}

static void read_influences(struct model *model, const struct aiMesh *source, struct model_mesh *mesh)
{
    float *joints = model_allocate(model, source->mNumVertices, INFLUENCES * sizeof(float));
    float *weights = model_allocate(model, source->mNumVertices, INFLUENCES * sizeof(float));
    for (unsigned joint = 0; joint < source->mNumBones; joint++) {
        const struct aiBone *bone = source->mBones[joint];
        for (unsigned i = 0; i < bone->mNumWeights; i++) {
            size_t first = (size_t)bone->mWeights[i].mVertexId * INFLUENCES;
            if (bone->mWeights[i].mVertexId < source->mNumVertices)
                model_add_influence(&joints[first], &weights[first], (float)joint, bone->mWeights[i].mWeight);
        }
    }
    mesh->arrays[ARRAY_JOINTS] = (struct model_array){joints, INFLUENCES};
    mesh->arrays[ARRAY_WEIGHTS] = (struct model_array){weights, INFLUENCES};
}

static const float *subtract(struct model *model, const struct aiVector3D *moved,
                             const struct aiVector3D *base, size_t count)
{
    if (!moved || !base)
        return NULL;
    float *offsets = model_allocate(model, count, 3 * sizeof(*offsets));
    for (size_t i = 0; i < count; i++) {
        offsets[3 * i] = moved[i].x - base[i].x;
        offsets[3 * i + 1] = moved[i].y - base[i].y;
        offsets[3 * i + 2] = moved[i].z - base[i].z;
    }
    return offsets;
}

static void read_targets(struct model *model, const struct aiMesh *source, struct model_mesh *mesh)
{
    struct model_target *targets = model_allocate(model, source->mNumAnimMeshes, sizeof(*targets));
    for (unsigned i = 0; i < source->mNumAnimMeshes; i++) {
        const struct aiAnimMesh *target = source->mAnimMeshes[i];
        if (target->mNumVertices != source->mNumVertices)
            continue;
        targets[i].positions = subtract(model, target->mVertices, source->mVertices, source->mNumVertices);
        targets[i].normals = subtract(model, target->mNormals, source->mNormals, source->mNumVertices);
    }
    mesh->targets = targets;
    mesh->target_count = source->mNumAnimMeshes;
}

static void read_indices(struct model *model, const struct aiMesh *source, struct model_mesh *mesh)
{
    unsigned corners = mesh->corners;
    if (corners == 1 && source->mNumFaces == 0) {
        mesh->indices = model_sequence(model, source->mNumVertices);
        mesh->index_count = source->mNumVertices;
        return;
    }
    for (unsigned i = 0; i < source->mNumFaces; i++)
        mesh->index_count += source->mFaces[i].mNumIndices == corners ? corners : 0;
    uint32_t *to = model_allocate(model, mesh->index_count, sizeof(*to));
    mesh->indices = to;
    for (unsigned i = 0; i < source->mNumFaces; i++) {
        if (source->mFaces[i].mNumIndices == corners)
            to = mempcpy(to, source->mFaces[i].mIndices, corners * sizeof(*to));
    }
}

static void read_mesh(struct model *model, const struct aiMesh *source, const struct model_material *material,
                      struct model_mesh meshes[KINDS])
{
    size_t count = source->mNumVertices;
    struct model_mesh mesh = {
        .vertex_count = count,
        .arrays = {[ARRAY_POSITIONS] = copy_array(model, source->mVertices, count, 3),
                   [ARRAY_NORMALS] = copy_array(model, source->mNormals, count, 3),
                   [ARRAY_COLORS] = copy_array(model, source->mColors[0], count, 4)},
        .material = material->keys.color.given ? material : NULL,
        .linear_colors = model_file_is_gltf(&model->file),
    };
    if (source->mTextureCoords[0])
        mesh.arrays[ARRAY_UVS] = read_uvs(model, source);
    if (source->mNumBones)
        read_influences(model, source, &mesh);
    read_targets(model, source, &mesh);
    for (int i = 0; i < KINDS; i++) {
        meshes[i] = mesh;
        meshes[i].corners = i + 1;
        read_indices(model, source, &meshes[i]);
    }
}

static void read_parts(struct reader *reader, const struct aiNode *source, struct model_node *node)
{
    node->parts = model_allocate(reader->model, source->mNumMeshes, KINDS * sizeof(*node->parts));
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        size_t index = source->mMeshes[i];
        const struct aiMesh *mesh = reader->scene->mMeshes[index];
        float *weights = model_allocate(reader->model, mesh->mNumAnimMeshes, sizeof(*weights));
        for (unsigned target = 0; target < mesh->mNumAnimMeshes && model_file_is_gltf(&reader->model->file);
             target++)
            weights[target] = mesh->mAnimMeshes[target]->mWeight;
        for (int kind = 0; kind < KINDS; kind++)
            node->parts[node->part_count++] =
                (struct model_part){&reader->meshes[index * KINDS + kind],
                                    mesh->mNumBones ? &reader->skins[index] : NULL, weights};
    }
}

static size_t count_nodes(const struct model *model, const struct aiNode *node, int depth)
{
    if (depth > LIMIT_NODE_DEPTH)
        fail(model->file.label, "its nodes are nested deeper than the limit of %d", LIMIT_NODE_DEPTH);
    size_t count = 1;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        count += count_nodes(model, node->mChildren[i], depth + 1);
    return count;
}

static struct model_node *read_node(struct reader *reader, const struct aiNode *source)
{
    json_object_set_new_nocheck(reader->node_numbers, source->mName.data,
                                json_integer((json_int_t)reader->node_count));
    struct model_node *node = &reader->nodes[reader->node_count++];
    /* assimp calls the root after the file. */
    node->title = source->mParent ? model_format(reader->model, "%s", source->mName.data) : NULL;
    float numbers[16];
    double rows[3][4];
    memcpy(numbers, &source->mTransformation, sizeof(numbers));
    for (int i = 0; i < 12; i++)
        rows[i / 4][i % 4] = numbers[i];
    model_node_place(node, rows);
    read_parts(reader, source, node);

    struct model_node **link = &node->first_child;
    for (unsigned i = 0; i < source->mNumChildren; i++) {
        *link = read_node(reader, source->mChildren[i]);
        link = &(*link)->next;
    }
    return node;
}

static struct model_node *find_node(const struct reader *reader, const struct aiString *name)
{
    const json_t *number = json_object_get(reader->node_numbers, name->data);
    return number ? &reader->nodes[json_integer_value(number)] : NULL;
}

static void read_skin(struct reader *reader, const struct aiMesh *source, struct model_skin *skin)
{
    float *matrices = model_allocate(reader->model, source->mNumBones, 16 * sizeof(*matrices));
    skin->joint_count = source->mNumBones;
    skin->joints = (struct model_node **)model_allocate(reader->model, source->mNumBones, sizeof(void *));
    skin->inverse_binds = matrices;
    for (size_t joint = 0; joint < source->mNumBones; joint++) {
        skin->joints[joint] = find_node(reader, &source->mBones[joint]->mName);
        float rows[4][4];
        memcpy(rows, &source->mBones[joint]->mOffsetMatrix, sizeof(rows));
        for (int i = 0; i < 16; i++)
            matrices[16 * joint + i] = rows[i % 4][i / 4];
    }
}

/* A track that is still to be filled in. */
struct keys {
    float *times, *values;
};

static struct keys add_track(struct model *model, struct model_clip *clip, const struct model_node *node,
                             enum model_property property, size_t count, size_t width)
{
    struct keys keys = {model_allocate(model, count, sizeof(float)),
                        model_allocate(model, count, width * sizeof(float))};
    if (node && count && width)
        clip->tracks[clip->track_count++] =
            (struct model_track){node, property, CURVE_LINEAR, count, count * width, keys.times, keys.values};
    return keys;
}

static void read_vectors(struct keys to, const struct aiVectorKey *from, size_t count, double rate)
{
    for (size_t i = 0; i < count; i++) {
        to.times[i] = (float)(from[i].mTime / rate);
        memcpy(&to.values[3 * i], &from[i].mValue, 3 * sizeof(float));
    }
}

static void read_channel(struct reader *reader, const struct aiNodeAnim *source, double rate,
                         struct model_clip *clip)
{
    struct model *model = reader->model;
    const struct model_node *node = find_node(reader, &source->mNodeName);
    read_vectors(add_track(model, clip, node, PROPERTY_POSITION, source->mNumPositionKeys, 3),
                 source->mPositionKeys, source->mNumPositionKeys, rate);
    read_vectors(add_track(model, clip, node, PROPERTY_SCALE, source->mNumScalingKeys, 3),
                 source->mScalingKeys, source->mNumScalingKeys, rate);
    struct keys keys = add_track(model, clip, node, PROPERTY_QUATERNION, source->mNumRotationKeys, 4);
    for (size_t i = 0; i < source->mNumRotationKeys; i++) {
        struct aiQuaternion turn = source->mRotationKeys[i].mValue;
        keys.times[i] = (float)(source->mRotationKeys[i].mTime / rate);
        memcpy(&keys.values[4 * i], (float[4]){turn.x, turn.y, turn.z, turn.w}, 4 * sizeof(float));
    }
}

static void read_morph_channel(struct reader *reader, const struct aiMeshMorphAnim *source, double rate,
                               struct model_clip *clip)
{
    const struct model_node *node = find_node(reader, &source->mName);
    size_t width = node && node->part_count ? node->parts[0].mesh->target_count : 0;
    struct keys keys = add_track(reader->model, clip, node, PROPERTY_WEIGHTS, source->mNumKeys, width);
    for (size_t i = 0; i < source->mNumKeys; i++) {
        const struct aiMeshMorphKey *key = &source->mKeys[i];
        keys.times[i] = (float)(key->mTime / rate);
        for (unsigned j = 0; j < key->mNumValuesAndWeights; j++) {
            if (key->mValues[j] < width)
                keys.values[i * width + key->mValues[j]] = (float)key->mWeights[j];
        }
    }
}

static void read_clip(struct reader *reader, const struct aiAnimation *source, struct model_clip *clip)
{
    double rate = source->mTicksPerSecond > 0 ? source->mTicksPerSecond : usual_ticks_per_second;
    clip->title = model_format(reader->model, "%s", source->mName.data);
    clip->tracks =
        model_allocate(reader->model, 3 * (size_t)source->mNumChannels + source->mNumMorphMeshChannels,
                       sizeof(*clip->tracks));
    for (unsigned i = 0; i < source->mNumChannels; i++)
        read_channel(reader, source->mChannels[i], rate, clip);
    for (unsigned i = 0; i < source->mNumMorphMeshChannels; i++)
        read_morph_channel(reader, source->mMorphMeshChannels[i], rate, clip);
}

void assimp_read(struct model *model)
{
    const struct aiScene *scene = assimp_import(&model->file);
    if (!scene->mRootNode || (scene->mNumMeshes && !scene->mNumMaterials))
        fail(model->file.label, "the file has no triangles, lines or points");
    const struct model_material *materials = assimp_read_materials(model, scene);
    struct reader reader = {
        .model = model,
        .scene = scene,
        .meshes = model_allocate(model, scene->mNumMeshes, KINDS * sizeof(struct model_mesh)),
        .skins = model_allocate(model, scene->mNumMeshes, sizeof(struct model_skin)),
        .nodes = model_allocate(model, count_nodes(model, scene->mRootNode, 1), sizeof(struct model_node)),
        .node_numbers = json_object(),
    };
    for (size_t i = 0; i < scene->mNumMeshes; i++)
        read_mesh(model, scene->mMeshes[i], &materials[scene->mMeshes[i]->mMaterialIndex],
                  &reader.meshes[i * KINDS]);
    model->root.first_child = read_node(&reader, scene->mRootNode);
    for (size_t i = 0; i < scene->mNumMeshes; i++)
        read_skin(&reader, scene->mMeshes[i], &reader.skins[i]);

    model->clip_count = scene->mNumAnimations;
    model->clips = model_allocate(model, model->clip_count, sizeof(*model->clips));
    for (size_t i = 0; i < model->clip_count; i++)
        read_clip(&reader, scene->mAnimations[i], &model->clips[i]);
    json_decref(reader.node_numbers);
    aiReleaseImport(scene);
}
