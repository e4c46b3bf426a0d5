/*
 * Shows administrators what clients send. A tracer takes each batch's place in line when a draft of it
 * begins, which is the order in which layers are made, and a reference to it when it is done, so that the
 * outcome is known. A worker writes the lines. All of this is on the loop's thread.
 */
#pragma once

#include "server/batch.h"

struct server;

/* As queries_answer, for the verb. */
bool trace_answer(struct batch *batch);

/* When it starts, and with each draft. */
void trace_batch_goes_on(struct batch *batch);
/* Its requests are applied, refused or given up. A batch that never started needs only this. */
void trace_batch_ended(struct batch *batch);
/* A farewell is about to remove the layers that end with its connection. */
void trace_batch_leaves(const struct batch *batch);
/* Its ttl has run out. */
void trace_layer_expired(struct server *server, const struct layer *layer);

/* Whenever a connection that traces has woken. */
void trace_resume(struct connection *connection);
/* Ends any trace of the connection. If this is false, it is woken to ask again. */
bool trace_release(struct connection *connection);
