/* `animate` for a scene's nodes and camera. On the loop's thread. */
#pragma once

#include "model/draft.h"
#include "protocol/command.h"

struct server;

/* Whether it is an `animate` with node= or camera=on. */
bool scene_animate_wanted(const struct command *command);
/* As layer_verbs_apply. */
int scene_animate_apply(struct draft *draft, const struct rasterd_animate *keys, struct refusal *refusal);

/* Tells a layer's owner of those that have ended by `time`, and sets its `scene_endings`. */
void scene_animate_announce(struct server *server, struct layer *layer, int64_t time);
