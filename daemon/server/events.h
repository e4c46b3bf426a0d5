/* Who hears of input and of changes to the screen. On the loop's thread. */
#pragma once

#include <stdint.h>

#include "input/input.h"

struct connection;
struct rasterd_events;
struct server;

struct events {
    int64_t seq;
    /* While a button or finger is down, the pointer's events stay with the owner of what it went down on. */
    int pressed;
    struct owner *grab;
};

struct subscription {
    uint32_t kinds; /* 0 if there is none */
    int64_t sent, count;
    struct timer timeout;
};

/* Takes the place of the connection's earlier subscription. */
void events_subscribe(struct connection *connection, const struct rasterd_events *request);
void events_unsubscribe(struct connection *connection);

void events_input(struct server *server, const struct input_event *event);
void events_screen_changed(struct server *server);
