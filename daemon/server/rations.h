/*
 * Each user's ration of the daemon's descriptors. Some are kept for the daemon's own displays, devices and
 * checkpoints, some for administrators, and some for users who have only a few. Of the rest, no user gets
 * more than it leaves. It all belongs to the loop's thread.
 */
#pragma once

#include "model/layer.h"
#include "server/closer.h"
#include "server/lobby.h"
#include "server/turns.h"

struct ration {
    struct list link;
    struct rations *all;
    struct owner *owner;
    int fds; /* its sockets, and what came over them and is not closed yet */
    struct closer closer;
    struct party party;
    struct lobby lobby;
};

struct rations {
    struct loop *loop;
    struct list list;
    int capacity; /* for all clients */
    int fds;      /* that they have */
    /* Closing a socket releases the descriptors that are unread in it. A signal ends any wait for those. */
    struct closer sockets;
    int most_sockets; /* that may wait there */
};

void rations_init(struct rations *rations, struct loop *loop);
/* No connection may be left. */
void rations_finish(struct rations *rations);

/* Turns away all who wait for a connection. */
void rations_clear_lobbies(struct rations *rations);
/* Looks at the process's limit again. Returns whether there is a descriptor to accept a connection with. */
bool rations_can_accept(struct rations *rations);
/* Made on first use, and kept to the end. NULL if memory is refused. */
struct ration *rations_get(struct rations *rations, struct owner *owner);
/* Ends a client's socket at once, and closes it without ever waiting. */
void rations_close_socket(struct rations *rations, int fd);

/* How many more descriptors the user may have. */
int ration_room(const struct ration *ration, bool admin);
/* Counts more of them, or fewer. */
void ration_count(struct ration *ration, int change);
/* Takes a counted fd that a client sent. Once it is closed, the party's parked turns are woken. */
void ration_discard(struct ration *ration, int fd);
