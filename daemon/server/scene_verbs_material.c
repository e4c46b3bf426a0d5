#include "server/scene_verbs_material.h"

#include <float.h>
#include <math.h>

#include "server/scene_verbs_keys.h"

SAME_ORDER(RASTERD_SHADING_PBR, SHADING_PBR);
SAME_ORDER(RASTERD_WRAP_CLAMP, WRAP_CLAMP);
SAME_ORDER(RASTERD_WRAP_MIRROR, WRAP_MIRROR);
SAME_ORDER(RASTERD_WIREFRAME_ON, WIREFRAME_ALL);
SAME_ORDER(RASTERD_WIREFRAME_OVER, WIREFRAME_OVER);
SAME_ORDER(RASTERD_WIREFRAME_DASHED, WIREFRAME_DASHED);
SAME_ORDER(RASTERD_ALPHA_BLEND - RASTERD_ALPHA_AUTO, ALPHA_BLEND);

const char *material_map_key(enum map_kind kind)
{
    static const char *const names[MAP_COUNT] = {"texture", "metalroughmap", "normalmap", "occlusionmap",
                                                 "emissivemap"};
    return names[kind];
}

const char *material_map_asset(const struct rasterd_material *keys, enum map_kind kind)
{
    const char *const assets[MAP_COUNT] = {keys->texture, keys->metalroughmap, keys->normalmap,
                                           keys->occlusionmap, keys->emissivemap};
    return assets[kind];
}

static void set_sampling(struct map *map, const struct rasterd_material *keys)
{
    if (keys->wrap)
        map->wrap[0] = map->wrap[1] = (enum wrap)(keys->wrap - 1);
    if (keys->wrapv)
        map->wrap[1] = (enum wrap)(keys->wrapv - 1);
    if (keys->filter)
        map->nearest = keys->filter == RASTERD_FILTER_NEAREST;
}

static void set_maps(struct map maps[MAP_COUNT], const struct rasterd_material *keys,
                     struct image *const images[MAP_COUNT])
{
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++) {
        if (!keys->maps || keys->maps >> kind & 1)
            set_sampling(&maps[kind], keys);
        if (!material_map_asset(keys, kind))
            continue;
        struct image *old = maps[kind].image;
        maps[kind].image = image_ref(images[kind]);
        image_unref(old);
    }
}

static unsigned given_by(const struct rasterd_material *keys)
{
    return (keys->color.given ? SCENE_GIVEN_COLOR : 0) | (keys->metallic.given ? SCENE_GIVEN_METALLIC : 0) |
           (keys->roughness.given ? SCENE_GIVEN_ROUGHNESS : 0) |
           (keys->emissive.given ? SCENE_GIVEN_EMISSIVE : 0) |
           (keys->edgecolor.given ? SCENE_GIVEN_EDGE_COLOR : 0);
}

void material_keys_apply(struct scene_material *material, const struct rasterd_material *keys,
                         struct image *const images[MAP_COUNT])
{
    struct material *look = &material->resolved;
    if (keys->shading)
        look->shading = (enum shading)(keys->shading - 1);
    set_rgba(look->color, keys->color);
    set_float(&look->specular, keys->specular);
    set_float(&look->shininess, keys->shininess);
    set_switch(&look->two_sided, keys->twosided);
    set_float(&look->reflect, keys->reflect);
    set_float(&look->transmit, keys->transmit);
    set_float(&look->ior, keys->ior);

    set_maps(look->maps, keys, images);
    set_float(&look->metallic, keys->metallic);
    set_float(&look->roughness, keys->roughness);
    set_rgb(look->emissive, keys->emissive);
    set_float(&look->normal_scale, keys->normalscale);
    set_float(&look->occlusion_strength, keys->occlusion);

    if (keys->alpha == RASTERD_ALPHA_AUTO) {
        material->given &= ~(unsigned)SCENE_GIVEN_ALPHA;
    } else if (keys->alpha) {
        material->given |= SCENE_GIVEN_ALPHA;
        look->alpha = (enum alpha_mode)(keys->alpha - RASTERD_ALPHA_OPAQUE);
    }
    set_float(&look->alpha_cutoff, keys->cutoff);

    if (keys->wireframe)
        look->wireframe = (enum wireframe)(keys->wireframe - 1);
    set_float(&look->edge_angle, keys->edgeangle);
    set_rgba(look->edge_color, keys->edgecolor);
    if (keys->linewidth.given)
        look->line_width = (float)fmax(keys->linewidth.value, FLT_MIN);

    material->given |= given_by(keys);
    scene_material_resolve(material);
}
