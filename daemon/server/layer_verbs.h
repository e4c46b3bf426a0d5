/* What each verb that changes layers claims, and what it writes into a draft. On the loop's thread. */
#pragma once

#include "server/batch.h"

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
/* Whether it says what is to be seen, and not only where layers are or which. */
bool layer_verbs_draws(const struct command *command);
/* Whether the command makes a layer that ends with its connection. */
bool layer_verbs_transient(const struct command *command);

/*
 * Sets the request's layer and adds to the batch's claims. `selected` is the connection's layer. Gives 0, or
 * an error with the refusal filled in.
 */
int layer_verbs_claim(struct batch *batch, struct request *request, const char *selected,
                      struct refusal *refusal);

/* Gives 0, or an error with the refusal filled in, after which the draft can only be discarded. */
int layer_verbs_apply(struct plan *plan, const struct request *request, struct refusal *refusal);

/* Claims, and then removes, the layers that end with the batch's connection. The latter gives 0 or -ENOMEM.
 */
void layer_verbs_claim_transient(struct batch *batch);
int layer_verbs_remove_transient(struct batch *batch);

/* Puts an error of a draft or a worker into words, and returns it. */
int refuse_failure(struct refusal *refusal, const struct owner *owner, int error);
/* Suggests the nearest name. */
int refuse_unknown_layer(struct refusal *refusal, const struct draft *draft, const char *verb,
                         const char *name);
int refuse_failed_commit(struct refusal *refusal, uint64_t line);
