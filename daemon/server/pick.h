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

/*
 * Has a worker find the node that a scene shows at a point of the screen, as `pick` would. `named` is called
 * exactly once, later and within a second, with a name that lasts for the call, or NULL for none. Gives
 * false, and never calls it, if the layer is no scene or memory is refused.
 */
bool pick_name_node(struct server *server, const struct layer *layer, double x, double y,
                    void (*named)(void *data, const char *node), void *data);
/* Cancels the work of pick_name_node. True once there is none. */
bool pick_stop(struct server *server);
