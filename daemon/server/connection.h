/* One client's socket: reading, writing and the way it ends. It belongs to the loop's thread. */
#pragma once

#include "protocol/message.h"
#include "server/intake.h"
#include "server/outbox.h"
#include "server/peer.h"
#include "server/server.h"

struct connection {
    struct list link;
    struct server *server;
    uint64_t id;
    struct owner *owner;
    struct ration *ration;
    bool admin;

    int fd;
    struct watch watch;
    struct read_turn turn;
    bool hung_up;   /* the client will send no more, though some of what it sent may be unread */
    bool left;      /* it has closed its end altogether */
    bool cut_off;   /* by us, so the last thing it sent may be only part of a command */
    bool read_all;  /* from the socket */
    bool taken_all; /* from the reader */
    bool deaf;      /* replies are dropped */
    bool abandoned; /* nothing more of it is applied */
    bool closing;   /* only its last batch is left to come */

    struct intake intake;
    struct list batches;
    int batch_count;
    struct batch last; /* holds its place in the queue, and later says its farewell */

    struct buffer line;
    struct outbox outbox;
    struct timer stall;
    struct timer retry; /* while memory to read on is refused, or after it has parted */
    int64_t starving_since;
    int64_t parted; /* when we ended it, if the client had replies left to read */
    struct subscription subscription;
    struct spool *spool;   /* of its dump or trace, or NULL */
    struct tracer *tracer; /* or NULL */
};

/* Takes the fd. Returns whether the client was let in. */
bool connection_accept(struct server *server, int fd);
/* The two ends that this can come to, for the lobby. Both take the fd. */
bool connection_open(struct server *server, struct ration *ration, int fd, bool admin, bool left);
void connection_turn_away(struct server *server, int fd, uid_t uid, const char *why);

/* None of these frees the connection or runs the queue: that happens when it wakes. */
void connection_wake(struct connection *connection);
/* Drops whatever it has sent that is not applied yet, and ends it. */
void connection_abandon(struct connection *connection);
/* For want of the memory to read on. It is woken to try again; after a while it is told, and abandoned. */
void connection_starve(struct connection *connection);
/* Takes no more than it has sent so far, and ends it once that is applied. */
void connection_drain(struct connection *connection);
/* Drops its replies if they are holding up its commands. */
void connection_hurry(struct connection *connection);
/* Takes a batch that has left the queue. */
void connection_batch_done(struct connection *connection, struct batch *batch);

void connection_send(struct connection *connection, enum message_kind kind, const void *values);
#define CONNECTION_SEND(connection, name, ...)                                                               \
    connection_send(connection, MESSAGE_KIND_OF_##name, &(const struct message_##name){__VA_ARGS__})
void connection_error(struct connection *connection, uint64_t line, const char *message);
/* Part or all of a line that is written already. */
void connection_send_text(struct connection *connection, const char *text, size_t length);
/* Takes the parcel. */
void connection_send_parcel(struct connection *connection, struct parcel *parcel);
/* Whether the client is far behind with its replies. */
bool connection_congested(const struct connection *connection);
