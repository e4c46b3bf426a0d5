#include <math.h>

#include "clients/loader/gltf.h"

enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

/* Of the key `ior`. It also stands for glTF's 0, which means infinity. */
static const double highest_ior = 10;

static struct model_image *read_image(struct gltf *gltf, const json_t *reference)
{
    size_t index = gltf_index(gltf, "images", reference);
    struct model_image *image = &gltf->images[index];
    if (image->label)
        return image;
    const json_t *source = gltf_item(gltf, "images", reference);
    const char *uri = json_string_value(member(source, "uri"));
    struct rasterd_bytes bytes =
        uri ? gltf_uri(gltf, uri, &image->path) : gltf_view(gltf, member(source, "bufferView"));
    image->data = bytes.values;
    image->size = bytes.count;
    image->label = image->path ? image->path : model_format(gltf->model, "image %zu", index);
    gltf->model->image_count++;
    return image;
}

static enum rasterd_wrap read_wrap(const json_t *value)
{
    double mode = number_or(value, 0);
    if (mode == CLAMP_TO_EDGE)
        return RASTERD_WRAP_CLAMP;
    return mode == MIRRORED_REPEAT ? RASTERD_WRAP_MIRROR : RASTERD_WRAP_REPEAT;
}

static struct model_map read_map(struct gltf *gltf, const json_t *use)
{
    const json_t *texture = gltf_item(gltf, "textures", member(use, "index"));
    const json_t *source = member(texture, "source");
    if (!source)
        source = member(extension(texture, "EXT_texture_webp"), "source");
    if (!source)
        source = member(extension(texture, "KHR_texture_basisu"), "source");
    const json_t *sampler = member(texture, "sampler");
    if (sampler)
        sampler = gltf_item(gltf, "samplers", sampler);
    return (struct model_map){
        .image = source ? read_image(gltf, source) : NULL,
        .wrap = {read_wrap(member(sampler, "wrapS")), read_wrap(member(sampler, "wrapT"))},
        .nearest = number_or(member(sampler, "magFilter"), 0) == NEAREST,
    };
}

static int read_uv_set(const json_t *use)
{
    double set = number_or(member(extension(use, "KHR_texture_transform"), "texCoord"),
                           number_or(member(use, "texCoord"), 0));
    return (int)fmin(fmax(set, 0), UINT8_MAX);
}

static void read_uv_matrix(const json_t *transform, struct model_material *material)
{
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = number_or(member(transform, "rotation"), 0);
    gltf_numbers(member(transform, "offset"), offset, 2);
    gltf_numbers(member(transform, "scale"), scale, 2);
    const double rows[2][3] = {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                               {-sin(angle) * scale[0], cos(angle) * scale[1], offset[1]}};
    material->moves_uvs = transform != NULL;
    for (int i = 0; i < 6; i++)
        material->uv_matrix[i / 3][i % 3] = (float)rows[i / 3][i % 3];
}

/* A mesh has one set of texture coordinates: that of the first map. Maps that need another are left out. */
static void read_maps(struct gltf *gltf, const json_t *const uses[MAP_COUNT], struct model_material *material)
{
    bool first = true;
    for (int i = 0; i < MAP_COUNT; i++) {
        if (!uses[i])
            continue;
        if (first) {
            material->uv_set = read_uv_set(uses[i]);
            read_uv_matrix(extension(uses[i], "KHR_texture_transform"), material);
        }
        first = false;
        if (read_uv_set(uses[i]) == material->uv_set)
            material->maps[i] = read_map(gltf, uses[i]);
    }
}

static struct rasterd_color read_color(const json_t *factor, double otherwise, double strength)
{
    double color[4] = {otherwise, otherwise, otherwise, 1};
    gltf_numbers(factor, color, 4);
    return RASTERD_RGBA(srgb_from_linear(color[0] * strength), srgb_from_linear(color[1] * strength),
                        srgb_from_linear(color[2] * strength), clamp_unit(color[3]));
}

static struct rasterd_number read_factor(const json_t *object, const char *key, double otherwise)
{
    return RASTERD_NUMBER(clamp_unit(number_or(member(object, key), otherwise)));
}

static void read_alpha(const json_t *source, struct rasterd_material *keys)
{
    const json_t *mode = member(source, "alphaMode");
    keys->alpha = gltf_is_text(mode, "BLEND")  ? RASTERD_ALPHA_BLEND
                  : gltf_is_text(mode, "MASK") ? RASTERD_ALPHA_MASK
                                               : RASTERD_ALPHA_OPAQUE;
    keys->cutoff = read_factor(source, "alphaCutoff", 0.5);
    if (keys->alpha == RASTERD_ALPHA_OPAQUE)
        keys->color.a = 1;
}

/* There is no map for transmission, and a factor that was meant for one would make the whole surface glass.
 */
static void read_glass(const json_t *source, struct rasterd_material *keys)
{
    const json_t *glass = extension(source, "KHR_materials_transmission");
    if (glass && !member(glass, "transmissionTexture"))
        keys->transmit = read_factor(glass, "transmissionFactor", 0);
    const json_t *index = member(extension(source, "KHR_materials_ior"), "ior");
    const double ior = number_or(index, 1.5);
    if (index)
        keys->ior = RASTERD_NUMBER(ior == 0 ? highest_ior : fmin(fmax(ior, 1), highest_ior));
}

static void read_material(struct gltf *gltf, const json_t *source, struct model_material *material)
{
    const json_t *pbr = member(source, "pbrMetallicRoughness");
    const json_t *glossy = pbr ? NULL : extension(source, "KHR_materials_pbrSpecularGlossiness");
    const json_t *const uses[MAP_COUNT] = {
        [MAP_COLOR] = glossy ? member(glossy, "diffuseTexture") : member(pbr, "baseColorTexture"),
        [MAP_METAL_ROUGH] = member(pbr, "metallicRoughnessTexture"),
        [MAP_NORMAL] = member(source, "normalTexture"),
        [MAP_OCCLUSION] = member(source, "occlusionTexture"),
        [MAP_EMISSIVE] = member(source, "emissiveTexture"),
    };
    read_maps(gltf, uses, material);

    double glow =
        number_or(member(extension(source, "KHR_materials_emissive_strength"), "emissiveStrength"), 1);
    material->keys = (struct rasterd_material){
        .shading = extension(source, "KHR_materials_unlit") ? RASTERD_SHADING_UNLIT : RASTERD_SHADING_PBR,
        .color = read_color(glossy ? member(glossy, "diffuseFactor") : member(pbr, "baseColorFactor"), 1, 1),
        .metallic = read_factor(pbr, "metallicFactor", glossy ? 0 : 1),
        .roughness = read_factor(pbr, "roughnessFactor", 1),
        .emissive = read_color(member(source, "emissiveFactor"), 0, glow),
        .normalscale = RASTERD_NUMBER(number_or(member(uses[MAP_NORMAL], "scale"), 1)),
        .occlusion = read_factor(uses[MAP_OCCLUSION], "strength", 1),
        .twosided = RASTERD_SWITCH(json_is_true(member(source, "doubleSided"))),
    };
    if (glossy)
        material->keys.roughness.value = member(glossy, "specularGlossinessTexture")
                                             ? 0.5
                                             : 1 - read_factor(glossy, "glossinessFactor", 1).value;
    read_alpha(source, &material->keys);
    read_glass(source, &material->keys);
}

void gltf_read_materials(struct gltf *gltf)
{
    const json_t *list = member(gltf->document, "materials");
    for (size_t i = 0; i < json_array_size(list); i++)
        read_material(gltf, json_array_get(list, i), &gltf->materials[i]);
}
