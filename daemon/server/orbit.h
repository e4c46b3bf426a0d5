/* Turning and zooming the scenes that have orbit=on, by finger, mouse and wheel. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "model/layer.h"

struct server;

/*
 * The scene that a press or the wheel at a point of the screen would move, or NULL. The point may be anywhere
 * in its box, unless something else that is interactive lies there.
 */
struct layer *orbit_scene_at(const struct tree *tree, double x, double y);

/*
 * Shown every press, motion, release and scroll that is routed. True means that the event's finger or button
 * is turning or zooming a scene, and so makes no tap.
 */
bool orbit_input(struct server *server, const struct input_event *event);

/*
 * Has a worker find the node that a scene shows at a point of the screen, as `pick` would. `named` is called
 * exactly once, later and within a second, with a name that lasts for the call, or NULL for none. Gives
 * false, and never calls it, if the layer is no scene or memory is refused.
 */
bool orbit_name_node(struct server *server, const struct layer *layer, double x, double y,
                     void (*named)(void *data, const char *node), void *data);
