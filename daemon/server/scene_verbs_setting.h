/* The verbs that say how a scene is seen: `scene`, `camera` and `light`. Results are as for
 * scene_verbs_apply. */
#pragma once

#include "model/scene_objects.h"
#include "protocol/command.h"

void scene_keys_apply(struct scene_settings *settings, const struct rasterd_scene *keys);
int camera_keys_apply(struct scene *scene, const struct rasterd_camera *keys, struct refusal *refusal);
int light_keys_apply(struct scene *scene, const struct rasterd_light *keys, struct refusal *refusal);

/* Refuses a camera whose eye is at its target. */
int scene_check_camera(const struct scene *scene, const char *label, struct refusal *refusal);
