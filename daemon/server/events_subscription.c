/* What each subscriber is sent, and how fast. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>

#include "server/connection.h"

/* With this much unsent a reader is slow, and its events wait in the history, where motion is coalesced. */
#define SLOW_BACKLOG_BYTES 4096
/* The kernel would otherwise hold seconds of stale motion for it. */
#define MOTION_SOCKET_BYTES 16384

#define NUMBERED_KINDS ((2 * RASTERD_EVENT_REFINED - 1) & ~(RASTERD_EVENT_ALL | RASTERD_EVENT_FRAME))

void events_unsubscribe(struct connection *connection)
{
    timer_stop(&connection->subscription.timeout);
    connection->subscription.kinds = 0;
}

static void count_sent(struct connection *connection)
{
    struct subscription *subscription = &connection->subscription;
    if (++subscription->sent == subscription->count) {
        events_unsubscribe(connection);
        CONNECTION_SEND(connection, done, .count = RASTERD_INTEGER(subscription->sent));
    }
}

static void send_entry(struct connection *connection, const struct history_entry *entry)
{
    const struct owner *addressee = entry->event.addressee;
    char ending[64];
    int length =
        addressee && addressee != connection->owner
            ? snprintf(ending, sizeof ending, " user=%u seq=%" PRId64 "\n", addressee->uid, entry->seq)
            : snprintf(ending, sizeof ending, " seq=%" PRId64 "\n", entry->seq);
    connection_send_text(connection, entry->event.text, entry->event.length);
    connection_send_text(connection, ending, (size_t)length);
    count_sent(connection);
}

static void report_loss(struct connection *connection, uint32_t kinds, enum rasterd_loss reason,
                        int64_t after)
{
    kinds &= connection->subscription.kinds;
    if (kinds)
        CONNECTION_SEND(connection, lost, .kinds = kinds, .reason = reason, .after = RASTERD_INTEGER(after));
}

static void send_up_to(struct connection *connection, size_t backlog)
{
    struct subscription *subscription = &connection->subscription;
    const struct history *history = subscription->history;
    if (!subscription->kinds || subscription->position == history->seq ||
        connection->outbox.backlog >= backlog)
        return;
    report_loss(connection, history_dropped_after(history, subscription->position, &subscription->known),
                RASTERD_LOSS_OVERFLOW, subscription->position);
    for (const struct history_entry *entry = history_after(history, subscription->position); entry;
         entry = history_next(history, entry)) {
        subscription->position = entry->seq;
        if (subscription->kinds & entry->event.kind)
            send_entry(connection, entry);
        if (!subscription->kinds || connection->outbox.backlog >= backlog)
            return;
    }
    subscription->position = history->seq;
}

void events_feed(struct connection *connection)
{
    send_up_to(connection, SLOW_BACKLOG_BYTES);
}

void events_flush(struct connection *connection)
{
    send_up_to(connection, SIZE_MAX);
}

static void on_timeout(struct timer *timer)
{
    struct connection *connection = container_of(timer, struct connection, subscription.timeout);
    events_flush(connection);
    if (!connection->subscription.kinds)
        return;
    events_unsubscribe(connection);
    CONNECTION_SEND(connection, timeout, .seq = RASTERD_INTEGER(connection->subscription.position));
}

int events_subscribe(struct connection *connection, const struct rasterd_events *request)
{
    struct server *server = connection->server;
    struct history *history =
        connection->admin ? &server->events.all : events_history_of(server, connection->owner);
    if (!history)
        return -ENOMEM;
    events_flush(connection);
    events_unsubscribe(connection);

    /* A number from the future was given by a daemon whose state is gone. */
    int64_t after = request->after.given ? request->after.value : history->seq;
    bool foreign = after < history->origin || after > history->seq;
    struct subscription *subscription = &connection->subscription;
    *subscription = (struct subscription){
        .kinds = request->kinds | (request->kinds & RASTERD_EVENT_ALL ? NUMBERED_KINDS : 0),
        .history = history,
        .position = foreign ? history->origin : after,
        .count = request->count.value,
    };
    timer_init(&subscription->timeout, server->loop, on_timeout);
    if (request->timeout.given)
        timer_start(&subscription->timeout, now_ns() + (int64_t)(request->timeout.seconds * NS_PER_S));
    if (subscription->kinds & RASTERD_EVENT_MOTION)
        setsockopt(connection->fd, SOL_SOCKET, SO_SNDBUF, &(int){MOTION_SOCKET_BYTES}, sizeof(int));

    if (request->start == RASTERD_ON)
        CONNECTION_SEND(connection, start, .seq = RASTERD_INTEGER(subscription->position));
    if (foreign)
        report_loss(connection, NUMBERED_KINDS, RASTERD_LOSS_RESTART, after);
    events_feed(connection);
    if (subscription->kinds & RASTERD_EVENT_FRAME)
        pacer_look(server);
    return 0;
}

bool events_wanted(const struct server *server, enum rasterd_event kind)
{
    const struct connection *connection;
    list_each (connection, &server->connections, link)
        if (connection->subscription.kinds & kind && !connection->deaf)
            return true;
    return false;
}

void events_send_frame(struct server *server, const void *values)
{
    struct connection *connection;
    list_each (connection, &server->connections, link) {
        if (connection->subscription.kinds & RASTERD_EVENT_FRAME &&
            connection->outbox.backlog < SLOW_BACKLOG_BYTES) {
            connection_send(connection, MESSAGE_FRAME, values);
            count_sent(connection);
        }
    }
}
