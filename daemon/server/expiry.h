/*
 * Ends what has run its time, whether the displays are lit or not: animations, and the content of layers with
 * ttl=. One timer serves all layers. On the loop's thread.
 */
#pragma once

#include "base/loop.h"

struct server;

struct expiry {
    struct timer timer;
    bool overdue; /* a layer waits for a draft that is drawing in it */
};

void expiry_init(struct server *server);
/* Call it after a draft has ended or the timeline has jumped. It may remove layers. */
void expiry_look(struct server *server);
