/* Finds out whom input is meant for, and keeps the tree's feedback up to date. On the loop's thread. */
#pragma once

#include "server/focus.h"
#include "server/routing_pointer.h"

#define ROUTING_MAX_KEYS 32

/* A key that is down, and whom its release is for. */
struct held_key {
    char name[64]; /* empty in a free one */
    uint32_t device_id;
    struct layer_ref layer;
};

struct routing {
    struct pointers pointers;
    struct focus focus;
    struct held_key keys[ROUTING_MAX_KEYS];
    int64_t paid_until; /* when the loop has earned the time that looking has taken */
    struct timer look_later;
};

void routing_init(struct server *server);
void routing_finish(struct server *server);

void routing_input(struct server *server, const struct input_event *event);

/*
 * After layers or settings may have changed: ends the presses and the focus that have lost their layer. That
 * is put off a little if it keeps being slow, but never past the next input.
 */
void routing_look(struct server *server);

/* The middle of what a layer shows on the screen. False if it shows nothing. */
bool routing_centre(const struct tree *tree, const struct layer *layer, double *x, double *y);
