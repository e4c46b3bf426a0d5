/* Which layer each verb acts on, and what it claims before its batch may start. On the loop's thread. */
#pragma once

#include "server/batch.h"

/*
 * Sets the request's layer and adds to the batch's claims. `selected` is the connection's layer. Gives 0, or
 * an error with the refusal filled in.
 */
int layer_claims_add(struct batch *batch, struct request *request, const char *selected,
                     struct refusal *refusal);
/* Claims the layers that end with the batch's connection. */
void layer_claims_add_transient(struct batch *batch);
