/* The verb `particles`. */
#pragma once

#include "protocol/command.h"
#include "server/scene_verbs.h"

/* As scene_verbs_apply. The asset that it names is the inputs' colour map. */
int particle_verbs_apply(struct scene *scene, const struct command *command,
                         const struct scene_inputs *inputs, struct refusal *refusal);
