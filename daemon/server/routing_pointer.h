/* Follows each finger and mouse button from its press to its release. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "server/routing_ref.h"

#define POINTERS_MAX_CONTACTS 32

struct server;

/* A finger or a button that is down. */
struct contact {
    int finger; /* -1 for a button */
    uint32_t device_id;
    char button[16];
    double x, y;
    struct layer_ref layer; /* beside a modal layer it has only that layer's owner */
    uint64_t modal;         /* the age of the modal layer that was up when it went down, or 0 */
    bool on_target;         /* its layer takes taps */
    bool may_tap;
    bool looks_pressed;
    bool cancelled; /* its release has been sent, and the rest of it is ignored */
};

struct pointers {
    struct contact contacts[POINTERS_MAX_CONTACTS]; /* the oldest first */
    int count;
    bool cursor;
    int cursor_x, cursor_y;
};

/* A press, release, motion or scroll. */
void pointers_input(struct server *server, const struct input_event *event);
/* Cancels the presses whose layers are gone or blocked. */
void pointers_look(struct server *server);

/* Taps the middle of a layer, for a key. */
__attribute__((nonnull(2))) void pointers_tap_centre(struct server *server, const struct layer *layer,
                                                     const char *key);
