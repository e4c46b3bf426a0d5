/* Scripts often send all of a scene again to change one thing, or nothing. On the loop's thread. */
#pragma once

#include "server/scene_verbs.h"

/*
 * Whether a `scene`, `camera`, `light`, `material` or `node` would leave a traced scene as it is, so that its
 * refinement can go on. In doubt it is false. Accepts a NULL scene; the inputs must have a turning.
 */
bool scene_repeats(const struct scene *scene, const struct command *command,
                   const struct scene_inputs *inputs);
