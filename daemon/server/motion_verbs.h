/* The verbs and keys that move nodes. Results are those of scene_verbs_apply. */
#pragma once

#include "model/scene_objects.h"
#include "protocol/command.h"

/* `keyframes`, `morph` or `joint`. `lists` are the first two's uploaded arrays, in the order of their keys.
 */
int motion_verbs_apply(struct scene *scene, const struct command *command, struct scene_array *const *lists,
                       int64_t now, struct refusal *refusal);

/* Gives an object from scene_edit a motion of its own, or NULL if memory is refused. */
struct motion *motion_verbs_edit(struct scene *scene, struct scene_object *object, int64_t now);

/* Ends the animations of the keys that a `node` sets. 0 or -ENOMEM. */
int motion_verbs_stop_glides(struct scene *scene, struct scene_object *object,
                             const struct rasterd_node *keys);

/* The keys of `node` that control playing. The object is from scene_edit. */
int motion_verbs_play(struct scene *scene, struct scene_object *object, const struct rasterd_node *keys,
                      int64_t now, struct refusal *refusal);

/* Whether a command leaves the scene's surveys as good as they were. */
bool motion_verbs_keep_surveys(const struct command *command);

/* Whether a clip has keyframes in or under a node. */
bool motion_has_clip(const struct scene *scene, const struct scene_object *object, int clip);
