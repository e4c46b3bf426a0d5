/*
 * Where a user's new clients wait while it has all the connections that it may, but some of those are only
 * being finished for clients that have left. A program that connects, sends and closes in a loop is faster
 * than the daemon, and would otherwise lose commands. What such a client sent waits as bytes of its user's
 * memory, and needs no descriptor. It belongs to the loop's thread.
 */
#pragma once

#include "base/loop.h"

struct server;

struct lobby {
    struct server *server;
    struct list line;    /* everyone, in the order they came */
    struct list sockets; /* those of them that still have one */
    int socket_count;
    size_t bytes;
    int leaving; /* the user's connections whose clients have left */
    struct timer look;
};

void lobby_init(struct lobby *lobby, struct loop *loop);
/* Turns everyone away. */
void lobby_clear(struct lobby *lobby);

/* Takes the fd, and opens its connection, has it wait or turns it away. Returns whether it did the first. */
bool lobby_enter(struct lobby *lobby, struct server *server, int fd, bool admin);
/* Opens the connections that there is now room for. */
void lobby_advance(struct lobby *lobby);
