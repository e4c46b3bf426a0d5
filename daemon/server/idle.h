/*
 * What happens when nobody touches the screen: it dims and goes dark, subscribers hear of it, and the gesture
 * that wakes it does nothing else. It belongs to the loop's thread.
 */
#pragma once

#include "server/idle_contacts.h"
#include "server/idle_memory.h"

struct connection;
struct rasterd_idle;
struct server;

struct idle {
    struct idle_memory memory;
    bool switched_off;  /* by `power off`, which no input undoes */
    int64_t last_input; /* on the timeline */
    struct idle_contacts contacts;
    struct timer timer;
};

/* After the checkpoint has set `memory` and `switched_off`. It puts the displays in that state. */
void idle_start(struct server *server);
/* Harmless on a zeroed one. */
void idle_finish(struct server *server);

/* Shown every event, injected ones too, before it is routed. False means that it must go no further. */
bool idle_admits(struct server *server, const struct input_event *event);

/* After the timeline has been held, released or moved, or the settings have changed. */
void idle_look(struct server *server);

/* The verbs `idle` and `power`. */
void idle_answer(struct connection *connection, const struct rasterd_idle *keys);
void idle_set_power(struct server *server, bool on);

/* What to save now. */
struct idle_memory idle_remember(struct server *server);
