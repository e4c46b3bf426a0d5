#include "server/connection.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/log.h"
#include "server/failure.h"
#include "server/queue.h"
#include "server/receive.h"
#include "server/replies.h"
#include "server/script/spool.h"
#include "server/script/trace.h"

#define COMMANDS_PER_CLOCK_READING 16
#define NO_MEMORY "out of memory for another connection"
#define COMPLAINT_INTERVAL_NS (60 * NS_PER_S)

/*
 * The kernel charges us for replies until they are read, even after we close. Only a user's first connections
 * get its full buffer, and one counts as open while more than a trifle is left in it.
 */
#define ROOMY_CONNECTIONS 8
#define TIGHT_SOCKET_BYTES 8192
#define TRIFLE_BYTES 2048

/* Memory often comes back at once, as other commands end. */
#define STARVING_RETRY_NS (20 * NS_PER_MS)
#define STARVING_NS (500 * NS_PER_MS)

void connection_wake(struct connection *connection)
{
    turn_wake(&connection->turn);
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

static void cut_off(struct connection *connection)
{
    connection->cut_off = !has_hung_up(connection);
    shutdown(connection->fd, SHUT_RD);
}

void connection_drain(struct connection *connection)
{
    cut_off(connection);
    connection_wake(connection);
}

static void on_retry(struct timer *timer)
{
    connection_wake(container_of(timer, struct connection, retry));
}

/* About the first line that is not read. */
static void send_last_error(struct connection *connection, const char *message)
{
    CONNECTION_SEND(connection, error,
                    .line = RASTERD_INTEGER((int64_t)connection->intake.reader.stream.count + 1),
                    .message = message, .closed = RASTERD_ON);
}

void connection_starve(struct connection *connection)
{
    if (!connection->starving_since)
        connection->starving_since = now_ns();
    if (now_ns() - connection->starving_since < STARVING_NS) {
        timer_start(&connection->retry, now_ns() + STARVING_RETRY_NS);
        return;
    }
    struct refusal refusal;
    refuse_failure(&refusal, connection->owner, -ENOMEM);
    send_last_error(connection, refusal.message);
    connection_abandon(connection);
}

void connection_batch_done(struct connection *connection, struct batch *batch)
{
    replies_write(connection);
    connection_wake(connection);
    if (batch->farewell)
        return;
    intake_batch_done(connection, batch);
    if (batch->failed && batch->stop_on_error)
        connection_abandon(connection);
    batch_destroy(batch);
}

/* What was read before is still applied. */
static void refuse_fds(struct connection *connection)
{
    send_last_error(connection,
                    "more file descriptors were sent than the daemon's limit of open files leaves room for");
    connection->read_all = connection->cut_off = true;
}

/* Gives 0 if the reader has anything new, or else the error of `receive`. */
static int read_socket(struct connection *connection)
{
    ssize_t size = receive(connection);
    if (size == -EMFILE) {
        refuse_fds(connection);
        return 0;
    }
    if (size == -ENOMEM) {
        connection_starve(connection);
    } else if (size == -EBUSY) {
        turn_park(&connection->turn);
    } else if (size == 0) {
        connection->hung_up = connection->read_all = true;
        if (!connection->cut_off)
            reader_end(&connection->intake.reader);
    }
    return size < 0 ? (int)size : 0;
}

static const struct command *last_query(const struct connection *connection)
{
    return list_empty(&connection->batches)
               ? NULL
               : container_of(connection->batches.prev, struct batch, sibling)->query.command;
}

/* A screenshot waits for its client to read. Commands queued behind it would keep their layers meanwhile. */
static bool awaits_screenshot(const struct connection *connection)
{
    const struct command *query = last_query(connection);
    return query && query->verb->kind == VERB_SCREENSHOT;
}

/* So would those behind a `sync final=on`, which may take hours. */
static bool awaits_final(const struct connection *connection)
{
    const struct command *query = last_query(connection);
    return query && query->verb->kind == VERB_SYNC && query->sync.final == RASTERD_ON && !connection->deaf;
}

/* Takes commands for one turn. Returns whether it stopped only for want of input. */
static bool take_commands(struct connection *connection, int64_t until)
{
    for (unsigned count = 1; !connection->taken_all; count++) {
        if (connection_congested(connection) || awaits_screenshot(connection) || awaits_final(connection))
            return false;
        enum intake_result result = intake_next(connection);
        if (result == INTAKE_PAUSED)
            return false;
        if (result == INTAKE_HUNGRY && connection->read_all) {
            connection->taken_all = true;
            if (!connection->cut_off)
                intake_end(connection);
            return false;
        }
        int error = result == INTAKE_HUNGRY ? read_socket(connection) : 0;
        if (error)
            return error == -EAGAIN;
        /* What the first read brings is begun on at once, however late that is. */
        bool due = result == INTAKE_HUNGRY ? count > 1 : count % COMMANDS_PER_CLOCK_READING == 0;
        if (due && now_ns() > until) {
            connection_wake(connection);
            return false;
        }
    }
    return false;
}

/*
 * What a client sent before it hung up goes ahead of all that its user sends after, even if it is unread.
 * But nobody waits for a client that is still there and is not reading its replies, or waits itself.
 */
static void keep_place(struct connection *connection)
{
    struct batch *last = &connection->last;
    bool holding = !list_empty(&last->link) && last->stage == BATCH_HELD;
    bool deserved = connection->hung_up && !connection->taken_all && !connection_congested(connection) &&
                    !awaits_final(connection);
    if (deserved && !holding)
        queue_hold_place(last);
    else if (holding && !deserved)
        queue_remove(last);
}

/* A client that has only shut down its sending side still gets its answers and events. */
static void begin_closing(struct connection *connection)
{
    bool subscribed =
        (connection->subscription.kinds || connection->tracer) && !connection->server->stop_time;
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
    replies_finish(connection);
    turn_cancel(&connection->turn);
    timer_stop(&connection->retry);
    watch_stop(&connection->watch);
    rations_close_socket(&connection->server->rations, connection->fd);
    ration_count(connection->ration, -1);
    list_remove(&connection->link);
    connection->owner->connections--;
    struct lobby *lobby = &connection->ration->lobby;
    lobby->leaving -= connection->left;
    budget_free(connection);
    lobby_advance(lobby);
}

/* Lets the client see the end, and returns whether the socket may be closed. Else it is woken to ask again.
 */
static bool part(struct connection *connection)
{
    int unread;
    if (connection->server->stop_time || ioctl(connection->fd, SIOCOUTQ, &unread) < 0 ||
        unread <= TRIFLE_BYTES)
        return true;
    int64_t now = now_ns();
    if (!connection->parted) {
        connection->parted = now;
        connection->deaf = true;
        shutdown(connection->fd, SHUT_RDWR);
        watch_stop(&connection->watch);
    }
    timer_start(&connection->retry, now + time_min(NS_PER_MS + now - connection->parted, NS_PER_S));
    return false;
}

/* Without EPOLLIN and EPOLLOUT, it only listens for the client to hang up. */
static void watch_for(struct connection *connection, uint32_t events)
{
    watch_change(&connection->watch, events | (connection->hung_up ? 0 : EPOLLRDHUP));
}

static enum turn_end serve(struct read_turn *turn, int64_t until)
{
    struct connection *connection = container_of(turn, struct connection, turn);
    timer_stop(&connection->retry);
    bool hungry = take_commands(connection, until);
    if (!timer_running(&connection->retry))
        connection->starving_since = 0;
    if (!connection->abandoned)
        intake_flush(connection);
    if (!hungry && !connection->taken_all)
        connection->hung_up = has_hung_up(connection);
    keep_place(connection);
    begin_closing(connection);
    queue_run(connection->server);
    replies_write(connection);
    if (connection->spool)
        spool_feed(connection->spool);
    if (connection->tracer)
        trace_resume(connection);
    keep_place(connection);

    if (connection->closing && !connection->batch_count && !connection->intake.loading.active &&
        trace_release(connection) && (!connection->outbox.backlog || connection->server->stop_time) &&
        part(connection)) {
        destroy(connection);
        return TURN_GONE;
    }
    watch_for(connection, (hungry ? EPOLLIN : 0) | (connection->outbox.backlog ? EPOLLOUT : 0));
    return hungry ? TURN_RESTED : TURN_BEHIND;
}

static void note_left(struct connection *connection)
{
    connection->ration->lobby.leaving += !connection->left;
    connection->left = true;
}

static void on_socket(struct watch *watch, uint32_t events)
{
    struct connection *connection = container_of(watch, struct connection, watch);
    bool waiting = turn_waiting(&connection->turn);
    if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
        connection->hung_up = true;
    /* Epoll would report these for ever. What is left to read can be read without waiting. */
    if (events & (EPOLLHUP | EPOLLERR)) {
        watch_stop(watch);
        note_left(connection);
        replies_drop(connection);
    }
    /* Reported in every round until its turn comes, it would crowd out the others. */
    if (waiting)
        watch_for(connection, 0);
    /* Quiet connections that wake later would otherwise overtake it. */
    if (turn_flooding(&connection->turn))
        keep_place(connection);
    connection_wake(connection);
}

static void discard_fd(struct reader *reader, int fd)
{
    ration_discard(container_of(reader, struct connection, intake.reader)->ration, fd);
}

void connection_turn_away(struct server *server, int fd, uid_t uid, const char *why)
{
    reply_directly(fd, MESSAGE_KIND_OF_error,
                   &(struct message_error){.line = RASTERD_INTEGER(1), .message = why, .closed = RASTERD_ON});
    rations_close_socket(&server->rations, fd);
    if (now_ns() >= server->next_complaint) {
        server->next_complaint = now_ns() + COMPLAINT_INTERVAL_NS;
        log_warning("turning away connections of user %u: %s", (unsigned)uid, why);
    }
}

bool connection_open(struct server *server, struct ration *ration, int fd, bool admin, bool left)
{
    struct owner *owner = ration->owner;
    struct connection *connection = budget_zalloc(&owner->quota, 1, sizeof *connection);
    if (!connection ||
        watch_start(&connection->watch, server->loop, fd, EPOLLIN | EPOLLRDHUP, on_socket) < 0) {
        budget_free(connection);
        connection_turn_away(server, fd, owner->uid, NO_MEMORY);
        return false;
    }

    connection->owner = owner;
    connection->ration = ration;
    connection->server = server;
    connection->id = ++server->connection_serial;
    connection->admin = admin;
    connection->fd = fd;
    if (++owner->connections > ROOMY_CONNECTIONS)
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){TIGHT_SOCKET_BYTES}, sizeof(int));
    ration_count(connection->ration, 1);
    list_insert_before(&server->connections, &connection->link);
    list_init(&connection->batches);
    turn_init(&connection->turn, &connection->ration->party, serve);
    timer_init(&connection->retry, server->loop, on_retry);
    batch_init(&connection->last, connection, owner);
    replies_init(connection);
    /* Its input waits for epoll, which reports first what older connections sent before it came. */
    intake_init(connection);
    connection->intake.reader.discard = discard_fd;
    if (left)
        note_left(connection);
    if (server->stop_time)
        cut_off(connection);
    return true;
}

bool connection_accept(struct server *server, int fd)
{
    /* A read would otherwise drop an urgent byte, and close on our thread the descriptors that it brought. */
    setsockopt(fd, SOL_SOCKET, SO_OOBINLINE, &(int){1}, sizeof(int));
    struct peer peer = {.uid = (uid_t)-1};
    bool known = peer_identify(fd, server->admin_group, &peer) == 0;
    struct owner *owner = known ? tree_owner(&server->tree, peer.uid) : NULL;
    struct ration *ration = owner ? rations_get(&server->rations, owner) : NULL;
    if (!ration) {
        connection_turn_away(server, fd, peer.uid, NO_MEMORY);
        return false;
    }
    if (peer.admin)
        owner->quota.privileged = true;
    return lobby_enter(&ration->lobby, server, fd, peer.admin);
}
