/* The part of the `material` verb that deals with its looks. */
#pragma once

#include "model/scene_material.h"
#include "protocol/command.h"

/* The key that names a map's asset, and the name that it was given, or NULL. */
const char *material_map_key(enum map_kind kind);
const char *material_map_asset(const struct rasterd_material *keys, enum map_kind kind);

/* `images` are those of the assets that the keys name, and NULL for an empty name. */
void material_keys_apply(struct scene_material *material, const struct rasterd_material *keys,
                         struct image *const images[MAP_COUNT]);
