/* Refusals that many verbs share. On the loop's thread. */
#pragma once

#include "model/draft.h"
#include "protocol/command.h"

/* Puts an error of a draft or a worker into words, and returns it. */
int refuse_failure(struct refusal *refusal, const struct owner *owner, int error);
/* Suggests the nearest name. */
int refuse_unknown_layer(struct refusal *refusal, const struct draft *draft, const char *verb,
                         const char *name);
int refuse_failed_commit(struct refusal *refusal, uint64_t line);
