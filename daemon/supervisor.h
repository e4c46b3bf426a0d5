/*
 * Keeps the world outside in step with the server: the service manager's status line and watchdog, and the
 * console where no unit looks after it. It belongs to the loop's thread.
 */
#pragma once

#include "server/server.h"

struct supervisor {
    struct server *server;
    struct timer watchdog;
    int64_t watchdog_ns;
    struct timer refresh;
    char status[512];
    bool console_tried, console_taken;
};

void supervisor_start(struct supervisor *supervisor, struct server *server);
/* After the settings have changed. It notices all else by itself. */
void supervisor_refresh(struct supervisor *supervisor);
/* Gives the console back. Call it before the server is destroyed. */
void supervisor_finish(struct supervisor *supervisor);
