/*
 * One viewer, and the process of rasterd-vnc that talks to it. The library in that process may block, grow or
 * crash; the daemon never reads a viewer's socket. It belongs to the loop's thread.
 */
#pragma once

#include <sys/types.h>

#include "server/vnc/controls.h"
#include "server/vnc/feed.h"

struct viewer {
    struct list link; /* in the server's viewers, until it has left and is cleared away */
    struct server *server;
    pid_t process; /* 0 once it is reaped */
    struct watch watch;
    struct timer resume, clear_away;
    struct feed feed;
    struct controls controls;
    bool gone;
};

/* `program` is rasterd-vnc. The fd stays the caller's. 0 or a negative errno. */
int viewer_start(struct server *server, const char *program, int fd, struct owner *owner);
/* Ends it, and frees it later. Harmless on one that is gone. */
void viewer_drop(struct viewer *viewer);
/* It must be gone, and its feed not painting. */
void viewer_destroy(struct viewer *viewer);
