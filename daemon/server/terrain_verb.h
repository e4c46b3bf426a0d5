#pragma once

#include "server/scene_verbs.h"

/* Where among a command's maps the asset of `heightmap=` comes. That of `texture=` is MAP_COLOR. */
#define TERRAIN_HEIGHT_MAP MAP_NORMAL

/* As scene_verbs_apply. */
int terrain_verb_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                       struct refusal *refusal);
