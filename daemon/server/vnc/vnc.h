/* The remote view: its socket, and who may use it. It belongs to the loop's thread. */
#pragma once

#include "base/log.h"
#include "base/loop.h"
#include "base/settings.h"

struct connection;
struct server;

struct vnc {
    char path[SETTINGS_PATH_SIZE]; /* while it listens */
    struct watch listener;
    struct timer listen_again;
    struct list viewers;
    struct log_gate refusals;
};

void vnc_init(struct server *server);
/* Follows the settings. What goes wrong becomes a problem, and is tried again by the next call. */
void vnc_configure(struct server *server);
/* Ends the viewers. Returns whether their jobs have ended too, which vnc_finish needs. */
bool vnc_stop(struct server *server);
void vnc_finish(struct server *server);

/* After the layers or the screen may have changed. */
void vnc_look(struct server *server);
void vnc_viewers_changed(struct server *server);
/* For `info`. */
void vnc_report(struct connection *connection);
