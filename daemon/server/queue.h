/*
 * The order in which batches run. One runs when those before it on its connection are done, and so are all
 * earlier ones that claim the same layers. On the loop's thread.
 */
#pragma once

#include "base/sweeper.h"
#include "server/batch.h"

struct server;

void queue_init(struct server *server);
/* For the server's sweeper: wakes the connections that waited for it. */
void queue_swept(struct sweeper *sweeper);

/* Takes the batch, which waits at the end or, if its connection holds a place, there. Then call queue_run. */
void queue_add(struct batch *batch);
/* Gives back the connection's last batch if more commands can join it with no change of order; else NULL. */
struct batch *queue_reopen(struct connection *connection);
/* Takes a batch that is not working out of the queue. It is the caller's again. */
void queue_remove(struct batch *batch);

/* Keeps a place, in front of all that its user sends later, for commands that are not read yet. */
void queue_hold_place(struct batch *batch);

/* Whether a query still waits for other users' pictures. It is woken to give up after a second. */
bool queue_is_patient(struct batch *batch);

/*
 * Advances every batch that can go on: at once, or when the present callbacks have returned. What doesn't fit
 * into this round of the loop follows in its user's turns.
 */
void queue_run(struct server *server);
void queue_wake(struct server *server);
