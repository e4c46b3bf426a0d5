#include "server/replies.h"

#include <sys/socket.h>

#include "server/queue.h"

void replies_drop(struct connection *connection)
{
    connection->deaf = true;
    outbox_clear(&connection->outbox);
    timer_stop(&connection->stall);
    shutdown(connection->fd, SHUT_WR);
    connection_wake(connection);
    queue_wake(connection->server);
}

static void on_stall(struct timer *timer)
{
    replies_drop(container_of(timer, struct connection, stall));
}

bool connection_congested(const struct connection *connection)
{
    return connection->outbox.backlog > LIMIT_REPLY_BACKLOG_BYTES;
}

static void *no_memory(void *context, size_t size)
{
    return NULL;
}

static bool send_whole(int fd, const char *text, size_t length)
{
    return send(fd, text, length, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)length;
}

bool reply_directly(int fd, enum message_kind kind, const void *values)
{
    char bytes[4096];
    struct buffer line = {.allocator = {no_memory}, .data = bytes, .capacity = sizeof bytes};
    return message_write(&line, kind, values) == 0 && send_whole(fd, line.data, line.length);
}

/* Gives whether a reply may now go past the outbox. */
static bool empty_outbox(struct connection *connection)
{
    if (outbox_send(&connection->outbox, connection->fd) < 0 || connection->outbox.backlog)
        return false;
    timer_stop(&connection->stall);
    queue_wake(connection->server);
    return true;
}

void connection_send(struct connection *connection, enum message_kind kind, const void *values)
{
    if (connection->deaf)
        return;
    struct buffer *line = &connection->line;
    line->length = 0;
    if (message_write(line, kind, values) == 0)
        connection_send_text(connection, line->data, line->length);
    else if (!empty_outbox(connection) || !reply_directly(connection->fd, kind, values))
        replies_drop(connection);
    connection_wake(connection);
}

void connection_send_text(struct connection *connection, const char *text, size_t length)
{
    if (!connection->deaf &&
        outbox_append(&connection->outbox, &connection->owner->quota, text, length) < 0 &&
        !(empty_outbox(connection) && send_whole(connection->fd, text, length)))
        replies_drop(connection);
    connection_wake(connection);
}

void connection_send_parcel(struct connection *connection, struct parcel *parcel)
{
    if (connection->deaf)
        budget_free(parcel);
    else
        outbox_add(&connection->outbox, parcel);
}

void connection_error(struct connection *connection, uint64_t line, const char *message)
{
    CONNECTION_SEND(connection, error, .line = RASTERD_INTEGER((int64_t)line), .message = message);
}

void replies_write(struct connection *connection)
{
    size_t before = connection->outbox.backlog;
    if (!before)
        return;
    bool was_congested = connection_congested(connection);
    if (outbox_send(&connection->outbox, connection->fd) < 0) {
        replies_drop(connection);
        return;
    }
    if (connection->outbox.backlog < before)
        timer_stop(&connection->stall);
    events_feed(connection);
    if (was_congested && !connection_congested(connection)) {
        connection_wake(connection);
        queue_wake(connection->server);
    }

    bool holds_us_up =
        connection_congested(connection) || (connection->outbox.backlog && connection->closing);
    if (holds_us_up && !timer_running(&connection->stall))
        timer_start(&connection->stall, now_ns() + LIMIT_REPLY_STALL_SECONDS * NS_PER_S);
}

void connection_hurry(struct connection *connection)
{
    if (connection_congested(connection))
        replies_drop(connection);
}

void replies_init(struct connection *connection)
{
    buffer_init(&connection->line, owner_allocator(connection->owner));
    outbox_init(&connection->outbox);
    timer_init(&connection->stall, connection->server->loop, on_stall);
}

void replies_finish(struct connection *connection)
{
    outbox_clear(&connection->outbox);
    buffer_finish(&connection->line);
    timer_stop(&connection->stall);
}
