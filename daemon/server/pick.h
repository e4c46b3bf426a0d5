/* The `pick` query, and the same for taps. On the loop's thread. */
#pragma once

#include "server/batch.h"

struct server;

/* As queries_answer. */
bool pick_answer(struct batch *batch);

/* The layer of a query's scene, as the other 3D verbs find it, except that none is made. */
const struct layer *pick_find_scene(const struct batch *batch, struct refusal *refusal);
/* To the seven digits or so that a mesh of this size has, which also makes 0 of what rounding left over. */
struct rasterd_vector pick_rounded(const double values[3], double size);

/* Cancels the work of orbit_name_node. True once there is none. */
bool pick_stop(struct server *server);
