/* The `pick` query, and the same for taps. On the loop's thread. */
#pragma once

#include "server/batch.h"

struct server;

/* As queries_answer. */
bool pick_answer(struct batch *batch);

/* Cancels the work of orbit_name_node. True once there is none. */
bool pick_stop(struct server *server);
