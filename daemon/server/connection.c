#include "server/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/failure.h"
#include "server/queue.h"

/* How long one connection may read before the others have their turn. */
#define TURN_NS (2 * NS_PER_MS)

void connection_wake(struct connection *connection)
{
    if (!timer_running(&connection->wake))
        timer_start(&connection->wake, 0);
}

/* Its commands are still applied: a client that never reads is a common and harmless one. */
static void go_deaf(struct connection *connection)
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
    go_deaf(container_of(timer, struct connection, stall));
}

bool connection_congested(const struct connection *connection)
{
    return connection->outbox.backlog > LIMIT_REPLY_BACKLOG_BYTES;
}

void connection_send(struct connection *connection, enum message_kind kind, const void *values)
{
    if (connection->deaf)
        return;
    struct buffer *line = &connection->line;
    line->length = 0;
    if (message_write(line, kind, values) < 0 ||
        outbox_append(&connection->outbox, &connection->owner->quota, line->data, line->length) < 0)
        go_deaf(connection);
    connection_wake(connection);
}

void connection_send_text(struct connection *connection, const char *text, size_t length)
{
    if (!connection->deaf && outbox_append(&connection->outbox, &connection->owner->quota, text, length) < 0)
        go_deaf(connection);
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

static void write_replies(struct connection *connection)
{
    size_t before = connection->outbox.backlog;
    if (!before)
        return;
    bool was_congested = connection_congested(connection);
    if (outbox_send(&connection->outbox, connection->fd) < 0) {
        go_deaf(connection);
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

void connection_abandon(struct connection *connection)
{
    connection->abandoned = connection->taken_all = true;
    if (connection->intake.loading.active)
        job_cancel(&connection->intake.loading.job);
    struct batch *batch;
    list_each (batch, &connection->batches, sibling) {
        if (batch->stage == BATCH_WORKING)
            job_cancel(&batch->job);
        batch->blocker = NULL;
    }
    connection_wake(connection);
    queue_wake(connection->server);
}

static bool has_hung_up(const struct connection *connection)
{
    return connection->hung_up || poll(&(struct pollfd){connection->fd, POLLRDHUP, 0}, 1, 0) > 0;
}

void connection_drain(struct connection *connection)
{
    connection->cut_off = !has_hung_up(connection);
    shutdown(connection->fd, SHUT_RD);
    connection_wake(connection);
}

void connection_hurry(struct connection *connection)
{
    if (connection_congested(connection))
        go_deaf(connection);
}

void connection_starve(struct connection *connection)
{
    struct refusal refusal;
    refuse_failure(&refusal, connection->owner, -ENOMEM);
    CONNECTION_SEND(connection, error,
                    .line = RASTERD_INTEGER((int64_t)connection->intake.reader.stream.count + 1),
                    .message = refusal.message, .closed = RASTERD_ON);
    connection_abandon(connection);
}

void connection_batch_done(struct connection *connection, struct batch *batch)
{
    write_replies(connection);
    connection_wake(connection);
    if (batch->farewell)
        return;
    intake_batch_done(connection, batch);
    if (batch->failed && batch->stop_on_error)
        connection_abandon(connection);
    batch_destroy(batch);
}

static void take_fds(struct reader *reader, struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            reader_add_fd(reader, fd);
        }
    }
}

/* Returns whether the reader has anything new. */
static bool read_socket(struct connection *connection)
{
    struct reader *reader = &connection->intake.reader;
    struct iovec space;
    space.iov_base = reader_space(reader, &space.iov_len);
    if (!space.iov_base) {
        connection_starve(connection);
        return false;
    }
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(LIMIT_PENDING_FDS * sizeof(int))];
    struct msghdr message = {
        .msg_iov = &space, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t size = recvmsg(connection->fd, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return false;

    if (size > 0) {
        take_fds(reader, &message);
        reader_filled(reader, (size_t)size);
    } else {
        connection->hung_up = connection->read_all = true;
        if (!connection->cut_off)
            reader_end(reader);
    }
    return true;
}

/* Takes commands for one turn. Returns whether it stopped only for want of input. */
static bool take_commands(struct connection *connection)
{
    int64_t turn_end = now_ns() + TURN_NS;
    for (unsigned count = 1; !connection->taken_all; count++) {
        if (connection_congested(connection))
            return false;
        enum intake_result result = intake_next(connection);
        if (result == INTAKE_PAUSED)
            return false;
        if (result == INTAKE_HUNGRY && connection->read_all) {
            connection->taken_all = true;
            if (!connection->cut_off)
                intake_end(connection);
        } else if (result == INTAKE_HUNGRY && !read_socket(connection)) {
            return true;
        } else if ((result == INTAKE_HUNGRY || count % 64 == 0) && now_ns() > turn_end) {
            connection_wake(connection);
            return false;
        }
    }
    return false;
}

/* What a client sent before it hung up goes ahead of all that its user sends after, even if it is unread. */
static void keep_place(struct connection *connection, bool hungry)
{
    struct batch *last = &connection->last;
    bool holding = !list_empty(&last->link) && last->stage == BATCH_HELD;
    if (!hungry && !connection->taken_all)
        connection->hung_up = has_hung_up(connection);
    if (!holding && connection->hung_up && !connection->taken_all)
        queue_hold_place(last);
    else if (holding && connection->taken_all)
        queue_remove(last);
}

/* A client that has only shut down its sending side still gets its answers and events. */
static void begin_closing(struct connection *connection)
{
    bool subscribed = connection->subscription.kinds && !connection->server->stop_time;
    bool listening = !connection->deaf && !connection->abandoned && (connection->batch_count || subscribed);
    if (connection->closing || !connection->taken_all || listening)
        return;
    connection->closing = true;
    if (connection->intake.transient) {
        struct batch *last = &connection->last;
        batch_init(last, connection, connection->owner);
        last->farewell = last->claims.everything = true;
        queue_add(last);
    }
}

static void destroy(struct connection *connection)
{
    events_unsubscribe(connection);
    intake_finish(connection);
    outbox_clear(&connection->outbox);
    buffer_finish(&connection->line);
    timer_stop(&connection->wake);
    timer_stop(&connection->stall);
    watch_stop(&connection->watch);
    close(connection->fd);
    list_remove(&connection->link);
    connection->owner->connections--;
    budget_free(connection);
}

static void serve(struct connection *connection)
{
    timer_stop(&connection->wake);
    bool hungry = take_commands(connection);
    if (!connection->abandoned)
        intake_flush(connection);
    keep_place(connection, hungry);
    begin_closing(connection);
    queue_run(connection->server);
    write_replies(connection);

    if (connection->closing && !connection->batch_count && !connection->intake.loading.active &&
        (!connection->outbox.backlog || connection->server->stop_time)) {
        destroy(connection);
        return;
    }
    watch_change(&connection->watch, (hungry ? EPOLLIN : 0) | (connection->hung_up ? 0 : EPOLLRDHUP) |
                                         (connection->outbox.backlog ? EPOLLOUT : 0));
}

static void on_wake(struct timer *timer)
{
    serve(container_of(timer, struct connection, wake));
}

static void on_socket(struct watch *watch, uint32_t events)
{
    struct connection *connection = container_of(watch, struct connection, watch);
    if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
        connection->hung_up = true;
    /* Epoll would report these for ever. What is left to read can be read without waiting. */
    if (events & (EPOLLHUP | EPOLLERR)) {
        watch_stop(watch);
        go_deaf(connection);
    }
    serve(connection);
}

static void turn_away(int fd, const char *why)
{
    struct buffer line = {0};
    if (MESSAGE_WRITE(&line, error, .line = RASTERD_INTEGER(1), .message = why, .closed = RASTERD_ON) == 0)
        (void)send(fd, line.data, line.length, MSG_NOSIGNAL | MSG_DONTWAIT);
    buffer_finish(&line);
    close(fd);
}

void connection_accept(struct server *server, int fd)
{
    struct peer peer;
    struct owner *owner =
        peer_identify(fd, server->admin_group, &peer) == 0 ? tree_owner(&server->tree, peer.uid) : NULL;
    if (owner && owner->connections >= LIMIT_USER_CONNECTIONS) {
        struct refusal refusal;
        refuse(&refusal, "a user may have at most %d connections", LIMIT_USER_CONNECTIONS);
        turn_away(fd, refusal.message);
        return;
    }
    struct connection *connection = owner ? budget_zalloc(&owner->quota, 1, sizeof *connection) : NULL;
    if (!connection ||
        watch_start(&connection->watch, server->loop, fd, EPOLLIN | EPOLLRDHUP, on_socket) < 0) {
        budget_free(connection);
        turn_away(fd, "out of memory for another connection");
        return;
    }

    connection->server = server;
    connection->id = ++server->connection_serial;
    connection->owner = owner;
    connection->admin = peer.admin;
    connection->fd = fd;
    owner->connections++;
    list_insert_before(&server->connections, &connection->link);
    list_init(&connection->batches);
    timer_init(&connection->wake, server->loop, on_wake);
    timer_init(&connection->stall, server->loop, on_stall);
    batch_init(&connection->last, connection, owner);
    buffer_init(&connection->line, owner_allocator(owner));
    outbox_init(&connection->outbox);
    /* Its input waits for epoll, which reports first what older connections sent before it came. */
    intake_init(connection);
}
