#include "model/scene_material.h"

#include <math.h>
#include <string.h>

const struct scene_material scene_default_material = {
    .resolved.shading = SHADING_PHONG,
    .resolved.color = {211 / 255.0F, 211 / 255.0F, 211 / 255.0F, 1},
    .resolved.specular = 0.2F,
    .resolved.shininess = 32,
    .resolved.ior = 1.5F,
    .resolved.alpha_cutoff = 0.5F,
    .resolved.roughness = 0.5F,
    .resolved.normal_scale = 1,
    .resolved.occlusion_strength = 1,
    .resolved.edge_angle = 1,
};

void scene_material_resolve(struct scene_material *material)
{
    static const float white[4] = {1, 1, 1, 1}, black[4] = {0, 0, 0, 1};
    const struct material *plain = &scene_default_material.resolved;
    struct material *look = &material->resolved;
    const struct image *texture = look->maps[MAP_COLOR].image;
    bool mapped_metal = look->maps[MAP_METAL_ROUGH].image != NULL;

    /* A map is multiplied by a key, which is not to change it unasked. Nor is it to tint or frost glass. */
    const float whiteness = texture ? 1 : fmaxf(look->reflect, look->transmit);
    for (int k = 0; k < 4 && !(material->given & SCENE_GIVEN_COLOR); k++)
        look->color[k] = whiteness + (1 - whiteness) * plain->color[k];
    if (!(material->given & SCENE_GIVEN_METALLIC))
        look->metallic = mapped_metal ? 1 : plain->metallic;
    if (!(material->given & SCENE_GIVEN_ROUGHNESS))
        look->roughness = mapped_metal ? 1 : look->transmit > 0 ? 0 : plain->roughness * (1 - look->reflect);
    if (!(material->given & SCENE_GIVEN_EMISSIVE))
        memcpy(look->emissive, look->maps[MAP_EMISSIVE].image ? white : black, sizeof(look->emissive));

    if (!(material->given & SCENE_GIVEN_ALPHA))
        look->alpha = look->color[3] < 1 || (texture && !texture->opaque) ? ALPHA_BLEND : ALPHA_OPAQUE;
    if (!(material->given & SCENE_GIVEN_EDGE_COLOR))
        memcpy(look->edge_color, look->wireframe == WIREFRAME_OVER ? black : look->color,
               sizeof(look->edge_color));
}

void scene_material_ref_maps(const struct scene_material *material)
{
    for (int i = 0; i < MAP_COUNT; i++)
        image_ref(material->resolved.maps[i].image);
}

void scene_material_unref_maps(const struct scene_material *material)
{
    for (int i = 0; i < MAP_COUNT; i++)
        image_unref(material->resolved.maps[i].image);
}
