#include "clients/loader/model_material.h"

#include <assimp/material.h>
#include <math.h>
#include <string.h>

/* NaN gives `low`. */
static float clamp(float value, float low, float high)
{
    return fminf(fmaxf(value, low), high);
}

float model_channel(const struct model_file *file, float value)
{
    value = clamp(value, 0, 1);
    if (!model_file_is_gltf(file))
        return value;
    /* glTF's colours are linear. */
    return value <= 0.0031308F ? 12.92F * value : fminf(1.055F * powf(value, 1 / 2.4F) - 0.055F, 1);
}

static float get_number(const struct aiMaterial *source, const char *key, unsigned type, unsigned index,
                        float otherwise)
{
    float value;
    return aiGetMaterialFloatArray(source, key, type, index, &value, NULL) == aiReturn_SUCCESS ? value
                                                                                               : otherwise;
}

static bool get_switch(const struct aiMaterial *source, const char *key, unsigned type, unsigned index)
{
    int value;
    return aiGetMaterialIntegerArray(source, key, type, index, &value, NULL) == aiReturn_SUCCESS && value;
}

/* assimp makes up a material for a mesh that has none, and a different one for each format. */
static bool is_made_up(const struct model_file *file, const struct aiScene *scene, unsigned index)
{
    struct aiString name;
    bool is_named = aiGetMaterialString(scene->mMaterials[index], AI_MATKEY_NAME, &name) == aiReturn_SUCCESS;
    if (model_file_is_gltf(file))
        return !is_named && index == scene->mNumMaterials - 1;
    return file->format != MODEL_OBJ || (is_named && strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0);
}

static void read_roughness(const struct aiMaterial *source, struct rasterd_material *material)
{
    /* The Blinn-Phong exponent whose highlight is as wide as that of the roughness. */
    float roughness = clamp(get_number(source, AI_MATKEY_ROUGHNESS_FACTOR, 1), 0.3F, 1);
    material->shininess = RASTERD_NUMBER(fmaxf(2 / powf(roughness, 4) - 2, 8));
    material->specular = RASTERD_NUMBER(0.05F + 0.5F * (1 - roughness));
    if (get_switch(source, "$mat.gltf.unlit", 0, 0))
        material->shading = RASTERD_SHADING_UNLIT;
}

static void read_highlight(const struct aiMaterial *source, struct rasterd_material *material)
{
    struct aiColor4D color = {0};
    aiGetMaterialColor(source, AI_MATKEY_COLOR_SPECULAR, &color);
    float shininess = clamp(get_number(source, AI_MATKEY_SHININESS, 0), 0, 1000);
    /* An exponent of 0 means no highlight; taken at its word, it would whiten the whole surface. */
    material->specular = RASTERD_NUMBER(shininess > 0 ? clamp((color.r + color.g + color.b) / 3, 0, 1) : 0);
    if (shininess > 0)
        material->shininess = RASTERD_NUMBER(shininess);
}

void model_material_read(const struct model_file *file, const struct aiScene *scene,
                         const struct aiMesh *mesh, struct rasterd_material *material)
{
    if (is_made_up(file, scene, mesh->mMaterialIndex)) {
        if (mesh->mColors[0])
            material->color = RASTERD_RGB(1, 1, 1);
        return;
    }
    const struct aiMaterial *source = scene->mMaterials[mesh->mMaterialIndex];
    struct aiColor4D color;
    if (aiGetMaterialColor(source, AI_MATKEY_COLOR_DIFFUSE, &color) == aiReturn_SUCCESS)
        material->color = RASTERD_RGB(model_channel(file, color.r), model_channel(file, color.g),
                                      model_channel(file, color.b));
    material->twosided = RASTERD_SWITCH(get_switch(source, AI_MATKEY_TWOSIDED));
    if (model_file_is_gltf(file))
        read_roughness(source, material);
    else
        read_highlight(source, material);
}
