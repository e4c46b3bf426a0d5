/* What each verb that changes layers writes into a draft. On the loop's thread. */
#pragma once

#include "server/batch.h"

/* Room for a path and a child's name, which the limit is checked against once they are joined. */
#define JOINED_PATH_SIZE (2 * LIMIT_NAME_BYTES + 2)

/* The writing of one draft. */
struct plan {
    struct draft *draft;
    uint64_t connection_id;
    bool admin;
    const char *path; /* of the last request, by address, if that drew in the change */
    struct change *change;
    struct size size; /* of its layer */
};

/* Whether the command makes its request's layer the connection's. */
bool layer_verbs_selects(const struct command *command);
bool layer_verbs_only_selects(const struct command *command);
bool layer_verbs_has_keys(const struct command *command);
bool layer_verbs_removes_layer(const struct command *command);
/* The layer that a 3D verb names as its scene, or NULL if it leaves that to the selection. */
const char *layer_verbs_named_scene(const struct command *command);
/* Whether it says what is to be seen, and not only where layers are or which. */
bool layer_verbs_draws(const struct command *command);
/* Whether the command makes a layer that ends with its connection. */
bool layer_verbs_transient(const struct command *command);

/* Gives 0, or an error with the refusal filled in, after which the draft can only be discarded. */
int layer_verbs_apply(struct plan *plan, const struct request *request, struct refusal *refusal);

/* Whether a layer ends with the batch's connection. */
bool layer_verbs_ends_with(const struct layer *layer, const struct batch *batch);
/* Removes those. 0 or -ENOMEM. */
int layer_verbs_remove_transient(struct batch *batch);
