/* The `animate` verb. On the loop's thread. */
#pragma once

#include "model/draft.h"
#include "protocol/command.h"

struct server;

/* For a layer's own keys, as layer_verbs_apply. */
int animate_apply(struct draft *draft, const struct rasterd_animate *keys, struct refusal *refusal);

/*
 * For a node or camera: checks that the keys go together, and gives the course of one of them. `turns` says
 * that it is a rotation, which has another easing by default.
 */
int animate_timing(struct draft *draft, const struct rasterd_animate *keys, bool turns, struct tween *tween,
                   struct refusal *refusal);

/* A key that a client sets is animated no longer, and a ttl that it sets starts. */
void animate_keys_given(struct change *change, const struct rasterd_layer_keys *given);

/* Tells a layer's owner of the tracks that have ended, a bit for each. */
void animate_announce(struct server *server, const struct layer *layer, unsigned ended);
