/*
 * Who hears of what. Each event goes into the history of those who may hear it, and a subscription is a place
 * in one history. On the loop's thread.
 */
#pragma once

#include "base/loop.h"
#include "protocol/message.h"
#include "server/events_history.h"

struct connection;
struct held_event;
struct server;

struct events {
    int64_t seq;        /* no history has a higher number */
    struct history all; /* the administrators' */
    struct list users;  /* struct history */
    struct list held;   /* struct held_event: one that is not complete yet, and those that wait for it */
    struct buffer line; /* scratch */
    int burst;          /* events that clients have caused since `feeding` last ran */
    struct timer feeding;
};

struct subscription {
    uint32_t kinds; /* 0 if there is none */
    struct history *history;
    int64_t position; /* the last number that it has dealt with */
    struct history_losses known;
    int64_t sent, count;
    struct timer timeout;
};

/* After the checkpoint has set `seq`. */
void events_init(struct server *server);
void events_finish(struct server *server);

/* That of a user who is no administrator. Made on first use, and kept to the end. NULL if memory is refused.
 */
struct history *events_history_of(struct server *server, const struct owner *owner);

/* Takes the place of the connection's earlier subscription. 0 or -ENOMEM. */
int events_subscribe(struct connection *connection, const struct rasterd_events *request);
void events_unsubscribe(struct connection *connection);
/* Sends a subscriber as much as it is ready for. */
void events_feed(struct connection *connection);
/* Sends it all that it has not had, so that the next reply comes after that. */
void events_flush(struct connection *connection);

/* For events_send: to the subscribers who are not behind. */
void events_send_frame(struct server *server, const void *values);
/* Whether anyone is subscribed to a kind. */
bool events_wanted(const struct server *server, enum rasterd_event kind);

/*
 * Tells the addressee, who may be NULL, and the administrators; `screen`, `idle` and `frame` are for
 * everyone. The message's `seq` and `user` are added here. Frames have no number, and a slow reader skips
 * them.
 */
void events_send(struct server *server, enum rasterd_event kind, const struct owner *addressee,
                 enum message_kind message, const void *values);
#define EVENTS_SEND(server, kind, addressee, name, ...)                                                      \
    events_send(server, kind, addressee, MESSAGE_KIND_OF_##name, &(const struct message_##name){__VA_ARGS__})

/*
 * The same for an event that lacks its last key. It and the later ones for that user wait for events_amend,
 * which adds that unless the value is NULL. Gives NULL, having sent the event as it is, if memory is refused.
 */
struct held_event *events_hold(struct server *server, enum rasterd_event kind, const struct owner *addressee,
                               enum message_kind message, const void *values);
void events_amend(struct held_event *held, const char *key, const char *value);
/* Whether any event waits. The queue is woken when that ends. */
bool events_held(const struct server *server);

void events_screen_changed(struct server *server);
