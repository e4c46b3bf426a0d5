/* One viewer's mouse and keyboard, as a device like any other. It belongs to the loop's thread. */
#pragma once

#include <stdbool.h>

#include "server/vnc/link.h"

#define CONTROLS_MAX_KEYS 16

struct server;

/* Zero it, and set the first two. */
struct controls {
    struct server *server;
    uint32_t device_id;

    bool pointed; /* so that x and y are known */
    int x, y;
    uint32_t buttons;
    int key_count;
    uint32_t keys[CONTROLS_MAX_KEYS]; /* the keysyms that are down */
};

/* Takes any request about the pointer or a key, with any values. */
void controls_take(struct controls *controls, const struct link_request *request);
/* Lets go of all that is held, without tapping anything, and puts the cursor away. */
void controls_release(struct controls *controls);
