#include "server/checkpoint/describe.h"

#include <math.h>

#include "protocol/limits.h"
#include "server/lengths.h"

static struct rasterd_vector vector_if(bool given, const double vector[3])
{
    return given ? RASTERD_VECTOR(vector[0], vector[1], vector[2]) : (struct rasterd_vector){0};
}

static struct rasterd_number unless_zero(double number)
{
    return (struct rasterd_number){number != 0, number};
}

/* A number that was just within the limit may have been rounded past it. */
static struct rasterd_number number_of(float number)
{
    return RASTERD_NUMBER(fmin(number, LIMIT_NUMBER));
}

static struct rasterd_color color_of(const float rgb[3], float alpha)
{
    return RASTERD_RGBA(rgb[0], rgb[1], rgb[2], alpha);
}

static struct rasterd_number number_if(bool given, float number)
{
    return given ? number_of(number) : (struct rasterd_number){0};
}

static struct rasterd_color color_if(bool given, const float rgb[3], float alpha)
{
    return given ? color_of(rgb, alpha) : (struct rasterd_color){0};
}

static struct rasterd_color unpremultiplied(uint32_t pixel)
{
    float alpha = (float)(pixel >> 24), rgb[3];
    for (int i = 0; i < 3; i++)
        rgb[i] = alpha > 0 ? (float)(pixel >> (16 - 8 * i) & 255) / alpha : 0;
    return color_of(rgb, alpha / 255);
}

void describe_layer(const char *path, const struct layer_keys *keys, struct command *command)
{
    *command = (struct command){.verb = &verbs[VERB_LAYER],
                                .layer = {.name = path,
                                          .x = length_of(keys->x),
                                          .y = length_of(keys->y),
                                          .w = length_of(keys->w),
                                          .h = length_of(keys->h),
                                          .z = RASTERD_INTEGER(keys->z),
                                          .opacity = RASTERD_NUMBER(keys->opacity),
                                          .scale = RASTERD_NUMBER(keys->scale),
                                          .rotate = RASTERD_NUMBER(keys->rotate),
                                          .ttl = {true, (double)keys->ttl / NS_PER_S},
                                          .tap = RASTERD_SWITCH(keys->tap),
                                          .modal = RASTERD_SWITCH(keys->modal),
                                          .visible = RASTERD_SWITCH(keys->visible)}};
}

void describe_scene(const struct scene_settings *settings, struct command *command)
{
    enum rasterd_shadows shadows = (enum rasterd_shadows)(settings->shadows + 1);
    *command =
        (struct command){.verb = &verbs[VERB_SCENE],
                         .scene = {.name = ".",
                                   .background = unpremultiplied(settings->background),
                                   .ambient = color_of(settings->ambient, 1),
                                   .samples = RASTERD_INTEGER(settings->samples),
                                   .shadows = settings->has_shadows ? shadows : 0,
                                   .shadowsize = RASTERD_INTEGER(settings->shadow_size),
                                   .cascades = RASTERD_INTEGER(settings->cascades),
                                   .softness = number_if(settings->has_softness, settings->softness),
                                   .ground = RASTERD_SWITCH(settings->ground),
                                   .orbit = RASTERD_SWITCH(settings->orbit),
                                   .cull = RASTERD_SWITCH(settings->cull),
                                   .environment = number_of(settings->environment),
                                   .exposure = number_of(settings->exposure),
                                   .render = (enum rasterd_render)(settings->method + 1),
                                   .passes = {.given = settings->passes != 0, .value = settings->passes},
                                   .bounces = RASTERD_INTEGER(settings->bounces)}};
}

void describe_camera(const struct scene_camera *camera, struct command *command)
{
    const struct camera *given = &camera->given;
    bool has_up = given->up[0] != 0 || given->up[1] != 0 || given->up[2] != 0;
    *command = (struct command){.verb = &verbs[VERB_CAMERA],
                                .camera = {.eye = vector_if(camera->has_eye, given->eye),
                                           .target = vector_if(camera->has_target, given->target),
                                           .up = vector_if(has_up, given->up),
                                           .fov = unless_zero(given->fov),
                                           .near = unless_zero(given->near),
                                           .far = unless_zero(given->far),
                                           .ortho = unless_zero(given->ortho)}};
}

/* The words of these choices count from 1, in the order of the renderer's enums. */
static struct rasterd_light light_keys(const char *name, const struct scene_light *light)
{
    return (struct rasterd_light){.name = name,
                                  .from = vector_if(true, light->from),
                                  .type = (enum rasterd_light_type)(light->type + 1),
                                  .color = color_of(light->color, 1),
                                  .intensity = number_of(light->intensity),
                                  .target = vector_if(!light->aim_is_direction, light->aim),
                                  .direction = vector_if(light->aim_is_direction, light->aim),
                                  .angle = number_of(light->angle),
                                  .inner = number_if(light->has_inner, light->inner),
                                  .shadow = RASTERD_SWITCH(light->casts_shadows),
                                  .radius = number_of(light->radius)};
}

static struct rasterd_material material_keys(const char *name, const struct scene_material *material)
{
    const struct material *look = &material->resolved;
    unsigned given = material->given;
    return (struct rasterd_material){
        .name = name,
        .shading = (enum rasterd_shading)(look->shading + 1),
        .color = color_if(given & SCENE_GIVEN_COLOR, look->color, look->color[3]),
        .specular = number_of(look->specular),
        .shininess = number_of(look->shininess),
        .twosided = RASTERD_SWITCH(look->two_sided),
        .reflect = number_of(look->reflect),
        .transmit = number_of(look->transmit),
        .ior = number_of(look->ior),
        .metallic = number_if(given & SCENE_GIVEN_METALLIC, look->metallic),
        .roughness = number_if(given & SCENE_GIVEN_ROUGHNESS, look->roughness),
        .emissive = color_if(given & SCENE_GIVEN_EMISSIVE, look->emissive, 1),
        .normalscale = number_of(look->normal_scale),
        .occlusion = number_of(look->occlusion_strength),
        .alpha = given & SCENE_GIVEN_ALPHA ? (enum rasterd_alpha)(RASTERD_ALPHA_OPAQUE + look->alpha) : 0,
        .cutoff = number_of(look->alpha_cutoff),
        .wireframe = (enum rasterd_wireframe)(look->wireframe + 1),
        .edgeangle = number_of(look->edge_angle),
        .edgecolor = color_if(given & SCENE_GIVEN_EDGE_COLOR, look->edge_color, look->edge_color[3]),
        .linewidth = number_if(look->line_width > 0, look->line_width)};
}

bool describe_map(const struct scene_object *object, enum map_kind kind, struct command *command)
{
    const struct map *map = &object->material.resolved.maps[kind];
    const char *assets[MAP_COUNT] = {0};
    assets[kind] = map->image ? "map" : NULL;
    *command =
        (struct command){&verbs[VERB_MATERIAL], .material = {.name = object->entry.key->name,
                                                             .texture = assets[MAP_COLOR],
                                                             .metalroughmap = assets[MAP_METAL_ROUGH],
                                                             .normalmap = assets[MAP_NORMAL],
                                                             .occlusionmap = assets[MAP_OCCLUSION],
                                                             .emissivemap = assets[MAP_EMISSIVE],
                                                             .maps = 1U << kind,
                                                             .wrap = (enum rasterd_wrap)(map->wrap[0] + 1),
                                                             .wrapv = (enum rasterd_wrap)(map->wrap[1] + 1),
                                                             .filter = map->nearest ? RASTERD_FILTER_NEAREST
                                                                                    : RASTERD_FILTER_SMOOTH}};
    return map->image || map->nearest || map->wrap[0] != WRAP_REPEAT || map->wrap[1] != WRAP_REPEAT;
}

static const char *name_if_present(const struct scene *scene, const struct scene_key *key)
{
    return scene_get(scene, key) ? key->name : NULL;
}

static struct rasterd_node node_keys(const struct scene *scene, const struct scene_object *object)
{
    const struct scene_node *node = &object->node;
    return (struct rasterd_node){.name = object->entry.key->name,
                                 .mesh = name_if_present(scene, node->mesh),
                                 .material = name_if_present(scene, node->material),
                                 .parent = name_if_present(scene, object->parent),
                                 .position = vector_if(true, node->position),
                                 .rotation = vector_if(true, node->rotation),
                                 .quaternion = {node->quaternion, 4},
                                 .scale = vector_if(true, node->scale),
                                 .visible = RASTERD_SWITCH(node->visible),
                                 .part = RASTERD_SWITCH(node->is_part)};
}

void describe_object(const struct scene *scene, const struct scene_object *object, struct command *command)
{
    const char *name = object->entry.key->name;
    switch (object->entry.key->kind) {
    case SCENE_NODE:
        *command = (struct command){&verbs[VERB_NODE], .node = node_keys(scene, object)};
        break;
    case SCENE_LIGHT:
        *command = (struct command){&verbs[VERB_LIGHT], .light = light_keys(name, &object->light)};
        break;
    case SCENE_MATERIAL:
        *command =
            (struct command){&verbs[VERB_MATERIAL], .material = material_keys(name, &object->material)};
        break;
    case SCENE_MESH:
    case SCENE_KIND_COUNT:
        *command = (struct command){
            &verbs[VERB_MESH],
            .mesh = {.name = name, .topology = (enum rasterd_topology)(object->geometry->topology + 1)}};
        break;
    }
}

void describe_ownership(const struct scene_object *object, struct command *command)
{
    const char *name = object->entry.key->name, *owner = object->parent->name;
    if (object->entry.key->kind == SCENE_MESH)
        *command = (struct command){&verbs[VERB_MESH], .mesh = {.name = name, .owner = owner}};
    else
        *command = (struct command){&verbs[VERB_MATERIAL], .material = {.name = name, .owner = owner}};
}
