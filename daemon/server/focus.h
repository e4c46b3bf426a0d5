/* The one layer that a knob or a keyboard is at. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "server/focus_order.h"
#include "server/routing_ref.h"

struct batch;
struct server;

enum focus_state { FOCUS_NONE, FOCUS_HIDDEN, FOCUS_SHOWN };

struct focus {
    enum focus_state state;
    struct layer_ref layer; /* with FOCUS_NONE the last one, which gets it again if it comes back */
    bool pressed;           /* by a key that is still down */
    enum heading heading;   /* of the arrow key that moved it last */
    uint64_t run_start;     /* the age of the layer where that key began its row or column */
};

/* Forward or back in reading order. */
void focus_step(struct server *server, int steps);
/* Acts on the keys that move the focus or tap, and ignores the rest. */
void focus_key(struct server *server, const struct input_event *event);
/* Something was pressed that is this user's, or with NULL nobody's. */
void focus_touched(struct server *server, const struct owner *owner);
/* Ends the focus if its layer can no longer be reached. */
void focus_look(struct server *server);

/* The `focus` verb; as queries_answer. */
bool focus_answer(struct batch *batch);
