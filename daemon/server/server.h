/* The daemon's parts, tied together. It belongs to the loop's thread. */
#pragma once

#include "base/ram.h"
#include "base/shelf.h"
#include "base/sweeper.h"
#include "input/input.h"
#include "render/compositor.h"
#include "server/calibration.h"
#include "server/checkpoint/checkpoint.h"
#include "server/events.h"
#include "server/expiry.h"
#include "server/idle.h"
#include "server/inject.h"
#include "server/pacer.h"
#include "server/player.h"
#include "server/rations.h"
#include "server/reel_player.h"
#include "server/refiner.h"
#include "server/routing.h"
#include "server/vnc/vnc.h"

struct server {
    struct loop *loop;
    struct pool *pool;
    struct sweeper sweeper;
    struct settings settings;
    struct problems problems; /* its `changed` is also called when outputs, power or the screen change */
    gid_t admin_group;

    struct ram ram;
    struct shelf shelf;
    struct tree tree;
    struct compositor *compositor;
    struct input *input;
    struct fonts *fonts;
    struct events events;
    struct routing routing;
    struct injector injector;
    struct idle idle;
    struct checkpoint checkpoint;
    struct player player;
    struct refiner refiner;
    struct capture capture;
    struct reel_player reel_player;
    struct pacer pacer;
    struct expiry expiry;
    struct vnc vnc;

    struct watch listener;
    struct timer listen_again;
    struct list connections;
    struct list tracers;
    uint64_t connection_serial;
    struct rations rations;
    int64_t next_complaint; /* in the log, about connections that are turned away */

    struct list queue; /* every connection's batches, in the order they came */
    struct timer queue_timer;
    struct timer stop_timer;
    int64_t stop_time; /* when it was told to stop, or 0 */
};

/* Logs what fails. -EINVAL means wrong settings. */
int server_create(struct loop *loop, const struct settings *settings, struct server **created);
/* Takes new settings, but for those that need a restart: output, socket, state_dir, threads and isa. */
void server_reconfigure(struct server *server, const struct settings *settings);
/* Where all input enters, from devices, viewers and `inject`. */
void server_input(struct server *server, const struct input_event *event);
/* The fd stays the caller's. */
int server_listen(struct server *server, int fd);
/* Applies what clients have sent, ends their connections, saves the state and quits the loop. */
void server_stop(struct server *server);
void server_destroy(struct server *server);
