#include <math.h>

#include "clients/loader/emit.h"
#include "clients/loader/model_send.h"
#include "protocol/limits.h"

/* Satin grey, whose highlights and shade show the form of a model that has no material. */
static const double bare_roughness = 0.35;
static const float bare_grey = 0.68F;

static const char **map_key(struct rasterd_material *keys, int map)
{
    const char **names[MAP_COUNT] = {&keys->texture, &keys->metalroughmap, &keys->normalmap,
                                     &keys->occlusionmap, &keys->emissivemap};
    return names[map];
}

static struct rasterd_material file_keys(const struct model_mesh *mesh, const struct rasterd_model *user)
{
    struct rasterd_material keys = {.shading = RASTERD_SHADING_PBR,
                                    .roughness = RASTERD_NUMBER(bare_roughness)};
    if (mesh->material) {
        keys = mesh->material->keys;
    } else if (mesh->arrays[ARRAY_COLORS].values) {
        keys.color = RASTERD_RGB(1, 1, 1);
        keys.alpha = RASTERD_ALPHA_OPAQUE;
    } else if (!user->shading && !user->specular.given && !user->shininess.given && !user->texture) {
        const float whiteness = (float)fmax(user->reflect.value, user->transmit.value);
        const float grey = whiteness + (1 - whiteness) * bare_grey;
        keys.color = RASTERD_RGB(grey, grey, grey);
    }
    /* A scan's own colours have its light in them already. Without them, only light shows its form. */
    const bool is_cloud = mesh->corners == 1 && mesh->index_count > LIMIT_STROKED_POINTS;
    const bool is_bare = !mesh->arrays[ARRAY_COLORS].values || user->color.given;
    if (mesh->corners < 3)
        keys.shading = is_cloud && is_bare ? RASTERD_SHADING_PHONG : RASTERD_SHADING_UNLIT;
    if (mesh->corners == 1 && !is_cloud)
        keys.linewidth = RASTERD_NUMBER(2);
    return keys;
}

/* A key that the user gives must show, whatever kind of material the file has. */
static void make_room(struct rasterd_material *keys, const struct rasterd_model *user)
{
    if (user->specular.given || user->shininess.given)
        keys->shading = RASTERD_SHADING_PHONG;
    if (user->metallic.given || user->roughness.given || user->emissive.given)
        keys->shading = RASTERD_SHADING_PBR;
    if (user->transmit.value > 0)
        keys->metallic = keys->roughness = RASTERD_NUMBER(0);
    if ((user->color.given && user->color.a < 1) || (user->texture && *user->texture))
        keys->alpha = RASTERD_ALPHA_AUTO;
}

static bool wants_map(const struct rasterd_material *keys, const struct rasterd_model *user, int map)
{
    if (user->material && *user->material)
        return false;
    if (map == MAP_COLOR)
        return !user->color.given;
    if (map == MAP_METAL_ROUGH && (user->metallic.given || user->roughness.given || user->transmit.value > 0))
        return false;
    return keys->shading == RASTERD_SHADING_PBR;
}

/* Factors that were meant to be multiplied by a map would make the whole surface metal, or glow. */
static void do_without(struct rasterd_material *keys, const struct rasterd_model *user, int map)
{
    if (map == MAP_METAL_ROUGH && !user->metallic.given)
        keys->metallic = RASTERD_NUMBER(0);
    if (map == MAP_METAL_ROUGH && !user->roughness.given)
        keys->roughness = RASTERD_NUMBER(keys->roughness.value / 2);
    if (map == MAP_EMISSIVE && !user->emissive.given)
        keys->emissive = RASTERD_RGB(0, 0, 0);
}

static void send_sampler(const struct sender *sender, const struct rasterd_material *keys, int map,
                         const struct model_map *sampler)
{
    if (sampler->wrap[0] == RASTERD_WRAP_REPEAT && sampler->wrap[1] == RASTERD_WRAP_REPEAT &&
        !sampler->nearest)
        return;
    enum rasterd_wrap down = keys->wrap ? keys->wrap : sampler->wrap[1];
    enum rasterd_filter filter = sampler->nearest ? RASTERD_FILTER_NEAREST : RASTERD_FILTER_SMOOTH;
    struct command command = {
        .verb = &verbs[VERB_MATERIAL],
        .material = {.name = keys->name,
                     .maps = 1U << map,
                     .wrap = keys->wrap ? keys->wrap : sampler->wrap[0],
                     .wrapv = keys->wrapv ? keys->wrapv : down,
                     .filter = keys->filter ? keys->filter : filter,
                     .scene = sender->scene},
    };
    emit(sender->model->file.label, &command);
}

void send_material(struct sender *sender, const struct model_mesh *mesh, const char *name)
{
    const struct rasterd_model *user = &sender->command->model;
    struct command command = {.verb = &verbs[VERB_MATERIAL], .material = file_keys(mesh, user)};
    struct rasterd_material *keys = &command.material;
    make_room(keys, user);
    command_share_keys(&command, sender->command);
    keys->name = name;
    keys->owner = sender->name;

    const struct model_map *used[MAP_COUNT] = {0};
    for (int map = 0; map < MAP_COUNT && mesh->material; map++) {
        const struct model_map *source = &mesh->material->maps[map];
        const char **key = map_key(keys, map);
        if (!source->image || *key)
            continue;
        if (mesh->arrays[ARRAY_UVS].values && wants_map(keys, user, map))
            *key =
                send_texture(sender, source->image, map == MAP_COLOR && keys->alpha != RASTERD_ALPHA_OPAQUE);
        if (*key)
            used[map] = source;
        else
            do_without(keys, user, map);
    }
    emit(sender->model->file.label, &command);
    for (int map = 0; map < MAP_COUNT; map++) {
        if (used[map])
            send_sampler(sender, keys, map, used[map]);
    }
}
