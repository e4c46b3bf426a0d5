/* The `voxels` verb. */
#pragma once

#include "base/pool.h"
#include "server/scene_verbs.h"

struct change;

/* As scene_verbs_apply. The node's new body is not settled; see body/voxels.h. */
int voxel_verbs_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                      struct refusal *refusal);

/* After a command was applied to a change's scene, leaves its body to voxel_verbs_settle. 0 or -ENOMEM. */
int voxel_verbs_defer(struct change *change, const struct command *command);
/* On a worker, before the change's scene is read. 0, -ENOMEM or the error of work_yield. */
int voxel_verbs_settle(struct change *change, struct work *work);
