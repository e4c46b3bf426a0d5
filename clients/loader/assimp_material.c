#include <assimp/material.h>
#include <assimp/scene.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/assimp.h"

struct reader {
    struct model *model;
    const struct aiScene *scene;
    struct model_image *images;
    json_t *image_numbers; /* by path */
};

static float get_number(const struct aiMaterial *source, const char *key, unsigned type, unsigned index,
                        float otherwise)
{
    float value = 0;
    return aiGetMaterialFloatArray(source, key, type, index, &value, NULL) == aiReturn_SUCCESS ? value
                                                                                               : otherwise;
}

static int get_integer(const struct aiMaterial *source, const char *key, unsigned type, unsigned index)
{
    int value = 0;
    return aiGetMaterialIntegerArray(source, key, type, index, &value, NULL) == aiReturn_SUCCESS ? value : 0;
}

static bool has_text(const struct aiMaterial *source, const char *key, const char *text)
{
    struct aiString value;
    return aiGetMaterialString(source, key, 0, 0, &value) == aiReturn_SUCCESS &&
           strcmp(value.data, text) == 0;
}

static struct rasterd_color get_color(const struct model_file *file, const struct aiMaterial *source,
                                      const char *key, unsigned type, unsigned index)
{
    struct aiColor4D color;
    if (aiGetMaterialColor(source, key, type, index, &color) != aiReturn_SUCCESS)
        return (struct rasterd_color){0};
    float (*channel)(double) = model_file_is_gltf(file) ? srgb_from_linear : clamp_unit;
    return RASTERD_RGB(channel(color.r), channel(color.g), channel(color.b));
}

static const char *last_part(const char *path)
{
    const char *part = path + strlen(path);
    while (part > path && part[-1] != '/' && part[-1] != '\\')
        part--;
    return part;
}

/* A material names an embedded texture by `*NUMBER`, or by the path that it once had. */
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *path)
{
    for (unsigned i = 0; i < scene->mNumTextures; i++) {
        if (*path == '*' ? strtoul(path + 1, NULL, 10) == i
                         : strcmp(last_part(path), last_part(scene->mTextures[i]->mFilename.data)) == 0)
            return scene->mTextures[i];
    }
    return NULL;
}

static void copy_embedded(struct model *model, const struct aiTexture *texture, struct model_image *image)
{
    image->size = texture->mHeight ? (size_t)texture->mWidth * texture->mHeight * 4 : texture->mWidth;
    uint8_t *data = memcpy(model_allocate(model, image->size, 1), texture->pcData, image->size);
    image->data = data;
    if (!texture->mHeight)
        return;
    image->columns = (int)texture->mWidth;
    image->rows = (int)texture->mHeight;
    for (size_t i = 0; i < image->size / 4; i++) {
        data[4 * i] = texture->pcData[i].r;
        data[4 * i + 2] = texture->pcData[i].b;
    }
}

static struct model_image *find_image(struct reader *reader, const char *path)
{
    const json_t *known = json_object_get(reader->image_numbers, path);
    if (known)
        return &reader->images[json_integer_value(known)];
    struct model *model = reader->model;
    json_object_set_new_nocheck(reader->image_numbers, path, json_integer((json_int_t)model->image_count));
    struct model_image *image = &reader->images[model->image_count++];
    image->label = model_format(model, "%s", path);
    const struct aiTexture *embedded = find_embedded(reader->scene, path);
    if (embedded)
        copy_embedded(model, embedded, image);
    else
        image->path = image->label;
    return image;
}

static enum rasterd_wrap convert_wrap(int mode)
{
    if (mode == aiTextureMapMode_Clamp || mode == aiTextureMapMode_Decal)
        return RASTERD_WRAP_CLAMP;
    return mode == aiTextureMapMode_Mirror ? RASTERD_WRAP_MIRROR : RASTERD_WRAP_REPEAT;
}

static struct model_map read_map(struct reader *reader, const struct aiMaterial *source, unsigned type)
{
    struct aiString path;
    if (aiGetMaterialString(source, AI_MATKEY_TEXTURE(type, 0), &path) != aiReturn_SUCCESS || !path.length)
        return (struct model_map){0};
    if (strcmp(path.data, "$texture_dummy.bmp") == 0) /* assimp's word for none */
        return (struct model_map){0};
    return (struct model_map){
        .image = find_image(reader, path.data),
        .wrap = {convert_wrap(get_integer(source, AI_MATKEY_MAPPINGMODE_U(type, 0))),
                 convert_wrap(get_integer(source, AI_MATKEY_MAPPINGMODE_V(type, 0)))},
    };
}

/* assimp makes up a material for a mesh that has none, and a different one for each format. */
static bool is_made_up(const struct reader *reader, unsigned index)
{
    const struct model_file *file = &reader->model->file;
    const struct aiMaterial *source = reader->scene->mMaterials[index];
    if (aiGetMaterialTextureCount(source, aiTextureType_DIFFUSE) > 0)
        return false;
    struct aiString name;
    bool is_named = aiGetMaterialString(source, AI_MATKEY_NAME, &name) == aiReturn_SUCCESS;
    if (model_file_is_gltf(file))
        return !is_named && index == reader->scene->mNumMaterials - 1;
    return file->format == MODEL_STL || file->format == MODEL_PLY ||
           (is_named && strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0);
}

static void read_physical(struct reader *reader, const struct aiMaterial *source,
                          struct model_material *material)
{
    struct rasterd_material *keys = &material->keys;
    keys->shading =
        get_integer(source, "$mat.gltf.unlit", 0, 0) ? RASTERD_SHADING_UNLIT : RASTERD_SHADING_PBR;
    keys->metallic = RASTERD_NUMBER(clamp_unit(get_number(source, AI_MATKEY_METALLIC_FACTOR, 0)));
    keys->roughness = RASTERD_NUMBER(clamp_unit(get_number(source, AI_MATKEY_ROUGHNESS_FACTOR, 1)));
    keys->emissive = get_color(&reader->model->file, source, AI_MATKEY_COLOR_EMISSIVE);
    keys->cutoff = RASTERD_NUMBER(clamp_unit(get_number(source, "$mat.gltf.alphaCutoff", 0, 0, 0.5F)));
    keys->alpha = has_text(source, "$mat.gltf.alphaMode", "BLEND")  ? RASTERD_ALPHA_BLEND
                  : has_text(source, "$mat.gltf.alphaMode", "MASK") ? RASTERD_ALPHA_MASK
                                                                    : RASTERD_ALPHA_OPAQUE;
    material->maps[MAP_METAL_ROUGH] = read_map(reader, source, aiTextureType_UNKNOWN);
    material->maps[MAP_NORMAL] = read_map(reader, source, aiTextureType_NORMALS);
    material->maps[MAP_OCCLUSION] = read_map(reader, source, aiTextureType_LIGHTMAP);
    material->maps[MAP_EMISSIVE] = read_map(reader, source, aiTextureType_EMISSIVE);
}

static void read_classic(struct reader *reader, const struct aiMaterial *source,
                         struct model_material *material)
{
    struct rasterd_material *keys = &material->keys;
    struct rasterd_color highlight = get_color(&reader->model->file, source, AI_MATKEY_COLOR_SPECULAR);
    float shininess = fminf(fmaxf(get_number(source, AI_MATKEY_SHININESS, 0), 0), 1000);
    /* An exponent of 0 means no highlight; taken at its word, it would whiten the whole surface. */
    keys->specular = RASTERD_NUMBER(shininess > 0 ? (highlight.r + highlight.g + highlight.b) / 3 : 0);
    if (shininess > 0)
        keys->shininess = RASTERD_NUMBER(shininess);

    /* Writers disagree on which way opacity runs, so nothing is taken to be wholly invisible. */
    if (keys->color.a == 0)
        keys->color.a = 1;
    struct rasterd_color *color = &keys->color;
    if (material->maps[MAP_COLOR].image && color->r + color->g + color->b == 0)
        color->r = color->g = color->b = 1;
    bool has_holes = aiGetMaterialTextureCount(source, aiTextureType_OPACITY) > 0;
    keys->alpha = color->a < 1 || has_holes ? RASTERD_ALPHA_BLEND : RASTERD_ALPHA_OPAQUE;

    material->maps[MAP_NORMAL] = read_map(reader, source, aiTextureType_NORMALS);
    material->maps[MAP_EMISSIVE] = read_map(reader, source, aiTextureType_EMISSIVE);
    float metallic = get_number(source, AI_MATKEY_METALLIC_FACTOR, 0);
    if (metallic > 0 || material->maps[MAP_NORMAL].image || material->maps[MAP_EMISSIVE].image) {
        keys->shading = RASTERD_SHADING_PBR;
        keys->metallic = RASTERD_NUMBER(clamp_unit(metallic));
        keys->roughness = RASTERD_NUMBER(clamp_unit(get_number(source, AI_MATKEY_ROUGHNESS_FACTOR, 0.5F)));
    }
}

static void read_material(struct reader *reader, const struct aiMaterial *source,
                          struct model_material *material)
{
    const struct model_file *file = &reader->model->file;
    struct rasterd_material *keys = &material->keys;
    material->maps[MAP_COLOR] = read_map(reader, source, aiTextureType_DIFFUSE);
    keys->color = get_color(file, source, AI_MATKEY_COLOR_DIFFUSE);
    if (!keys->color.given || file->format == MODEL_PLY)
        keys->color = RASTERD_RGB(1, 1, 1);
    keys->color.a = clamp_unit(get_number(source, AI_MATKEY_OPACITY, 1));
    keys->twosided = RASTERD_SWITCH(get_integer(source, AI_MATKEY_TWOSIDED));
    if (model_file_is_gltf(file))
        read_physical(reader, source, material);
    else
        read_classic(reader, source, material);
}

const struct model_material *assimp_read_materials(struct model *model, const struct aiScene *scene)
{
    struct reader reader = {
        .model = model,
        .scene = scene,
        .images = model_allocate(model, scene->mNumMaterials, MAP_COUNT * sizeof(struct model_image)),
        .image_numbers = json_object(),
    };
    struct model_material *materials = model_allocate(model, scene->mNumMaterials, sizeof(*materials));
    for (unsigned i = 0; i < scene->mNumMaterials; i++) {
        if (!is_made_up(&reader, i))
            read_material(&reader, scene->mMaterials[i], &materials[i]);
    }
    json_decref(reader.image_numbers);
    return materials;
}
