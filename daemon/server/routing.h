/* Finds out whom input is meant for. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "model/layer.h"

struct server;

struct routing {
    /* While a button or finger is down, the pointer's events stay with the owner of what it went down on. */
    int pressed;
    struct owner *grab;
};

void routing_input(struct server *server, const struct input_event *event);

/* The middle of a layer on the screen. False if it has none. */
bool routing_centre(const struct tree *tree, const struct layer *layer, double *x, double *y);
