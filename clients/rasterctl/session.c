#include "clients/rasterctl/session.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "protocol/text.h"

enum {
    ANSWER_MS = 10000,
    /* A daemon that starts at the last moment still gets this long to answer. */
    LAST_CHANCE_MS = 1000,
    /* How often a wait for a live daemon looks whether it has gone. */
    CHECK_MS = 1000,
    /* A script that pauses this long has its lines confirmed, so that it can outlive a restart. */
    IDLE_MS = 50,
    /* Bounds the memory that an endless script needs for its line numbers. */
    UNSETTLED_COMMANDS = 65536,
};

void session_init(struct session *session, const struct options *options, struct failure *failure)
{
    *session = (struct session){.options = options, .failure = failure};
}

static void hang_up(struct rasterd *connection)
{
    if (connection)
        rasterd_set_timeout(connection, 0);
    rasterd_disconnect(connection);
}

void session_finish(struct session *session)
{
    hang_up(session->connection);
    tracker_finish(&session->tracker);
    buffer_finish(&session->lines);
    buffer_finish(&session->text);
}

enum status session_explain(const struct options *options, int error, struct failure *failure)
{
    const char *socket = options->socket;
    switch (error) {
    case -ENOENT:
    case -ECONNREFUSED:
    case -ETIMEDOUT:
        return fail(failure, STATUS_NO_DAEMON,
                    "no daemon answered at %s within %d s (%s). Is rasterd running?", socket,
                    ANSWER_MS / 1000, strerror(-error));
    case -EACCES:
        return fail(failure, STATUS_NO_DAEMON, "can't connect to %s: %s. Are you in the group rasterd?",
                    socket, strerror(-error));
    case -EPIPE:
        return fail(failure, STATUS_NO_DAEMON,
                    "the daemon at %s closed the connection; the last commands may not have been applied",
                    socket);
    default:
        return fail(failure, STATUS_NO_DAEMON, "can't talk to %s: %s", socket, strerror(-error));
    }
}

static enum status fail_connection(struct session *session, int error)
{
    hang_up(session->connection);
    session->connection = NULL;
    session->failure->line = 0;
    return session_explain(session->options, error, session->failure);
}

static enum status connect_daemon(struct session *session)
{
    int64_t deadline = now_ms() + ANSWER_MS;
    struct rasterd *connection;
    int result = rasterd_connect(&connection, session->options->socket, ANSWER_MS);
    if (result < 0)
        return fail_connection(session, result);

    /* Half of the time left is for the answer, and the other half for daemon_is_busy. */
    int64_t left = deadline - now_ms();
    session->patience_ms = (int)(left > LAST_CHANCE_MS ? left : LAST_CHANCE_MS) / 2;
    session->connection = connection;
    rasterd_set_timeout(connection, session->patience_ms);
    rasterd_set_reconnect(connection, RASTERD_RECONNECT_IF_NOTHING_LOST);
    return STATUS_OK;
}

static void note_answer(struct session *session)
{
    session->answered = true;
    session->patience_ms = CHECK_MS;
    rasterd_set_timeout(session->connection, CHECK_MS);
}

/*
 * Tells a long render from a dead daemon by asking on a second connection. Asking up front on the first would
 * cost every call another wake-up.
 */
static bool daemon_is_busy(struct session *session)
{
    struct rasterd *probe;
    if (rasterd_connect(&probe, session->options->socket, 0) < 0)
        probe = NULL;
    struct pollfd fds[] = {{rasterd_fd(session->connection), POLLIN, 0}, {-1, POLLIN, 0}};
    if (probe && rasterd_send_line(probe, "info") == 0 && rasterd_dispatch(probe) == 0)
        fds[1].fd = rasterd_fd(probe);

    bool alive = (probe && rasterd_next_message(probe)) || poll(fds, 2, session->patience_ms) > 0;
    hang_up(probe);
    if (alive)
        note_answer(session);
    return alive;
}

/* For a wait that began at `start`. */
static bool worth_waiting(struct session *session, int64_t start)
{
    int64_t away_ms = connection_away_ms(session->connection);
    if (away_ms < 0)
        return session->answered || daemon_is_busy(session);
    if (session->listening)
        note_answer(session);
    return session->listening || now_ms() - start < ANSWER_MS || away_ms < ANSWER_MS;
}

static enum status fail_as_told(struct session *session, const struct message *error)
{
    double index = message_number(error, "line", 0) - (double)session->settled - 1;
    size_t count = session->lines.length / sizeof(uint64_t);
    session->failure->line = 0;
    if (index >= 0 && index < (double)count)
        memcpy(&session->failure->line, session->lines.data + (size_t)index * sizeof(uint64_t),
               sizeof(uint64_t));

    const char *text = message_text(error, "message");
    enum status status = fail(session->failure, STATUS_REFUSED, "%s", text ? text : error->line);
    hang_up(session->connection);
    session->connection = NULL;
    return status;
}

void session_note_restart(const struct session *session)
{
    char socket[256];
    snprintf(socket, sizeof(socket), "%s", session->options->socket);
    make_printable(socket);
    fprintf(stderr, "rasterctl: reconnected to the daemon at %s\n", socket);
}

enum status session_print(struct session *session, const struct rasterd_message *message)
{
    if (received_message(message)->kind == MESSAGE_RECONNECTED && !session->listening) {
        session_note_restart(session);
        return STATUS_OK;
    }
    if (session->options->json) {
        session->text.length = 0;
        if (message_write_json(&session->text, received_message(message)) < 0)
            return fail(session->failure, STATUS_REFUSED, "out of memory");
        fwrite(session->text.data, 1, session->text.length, stdout);
    } else {
        puts(rasterd_message_line(message));
    }
    return flush_output(session->failure);
}

static enum status check_message(struct session *session, const struct rasterd_message *received)
{
    const struct message *message = received_message(received);
    note_answer(session);
    return message->kind == MESSAGE_ERROR ? fail_as_told(session, message) : STATUS_OK;
}

/* Sends and receives without waiting. A daemon that has hung up may have said why. */
static enum status exchange(struct session *session)
{
    int result = rasterd_dispatch(session->connection);
    for (const struct rasterd_message *message; (message = rasterd_next_message(session->connection));) {
        enum status status = check_message(session, message);
        if (status || (status = session_print(session, message)))
            return status;
    }
    return result < 0 ? fail_connection(session, result) : STATUS_OK;
}

/* Waits without a limit, but gives no message once nobody reads standard output, as after `| head -1`. */
static int wait_for_event(struct rasterd *connection, const struct rasterd_message **message)
{
    struct pollfd fds[] = {{rasterd_fd(connection), POLLIN, 0}, {STDOUT_FILENO, 0, 0}};
    int result;
    while ((result = rasterd_wait_message(connection, 0, message)) == -ETIMEDOUT) {
        if (fds[1].revents) {
            *message = NULL;
            return 0;
        }
        if (poll(fds, 2, -1) < 0 && errno != EINTR)
            return -errno;
    }
    return result;
}

enum status session_receive(struct session *session, const struct rasterd_message **message)
{
    int result;
    int64_t start = now_ms();
    do
        result = session->listening && session->answered
                     ? wait_for_event(session->connection, message)
                     : rasterd_wait_message(session->connection, session->patience_ms, message);
    while (result == -ETIMEDOUT && worth_waiting(session, start));
    if (result < 0)
        return fail_connection(session, result);
    return session->listening && !*message ? STATUS_OK : check_message(session, *message);
}

enum status session_await(struct session *session, enum message_kind kind,
                          const struct rasterd_message **message)
{
    for (;;) {
        enum status status = session_receive(session, message);
        if (status || received_message(*message)->kind == kind || (status = session_print(session, *message)))
            return status;
    }
}

enum status session_await_input(struct session *session, int fd)
{
    for (;;) {
        enum status status = session->connection ? exchange(session) : flush_output(session->failure);
        if (status)
            return status;

        struct rasterd *connection = session->connection;
        struct pollfd fds[] = {{fd, POLLIN, 0}, {connection ? rasterd_fd(connection) : -1, POLLIN, 0}};
        bool unconfirmed = connection && !session->transaction_depth && connection_at_risk(connection);
        int ready = poll(fds, 2, unconfirmed ? IDLE_MS : -1);
        if (ready < 0 && errno != EINTR)
            return fail(session->failure, STATUS_REFUSED, "can't wait for input: %s", strerror(errno));
        if (ready == 0 && (status = session_settle(session)))
            return status;
        if (fds[0].revents)
            return STATUS_OK;
    }
}

static enum status transmit(struct session *session, const struct command *command)
{
    enum status status = session->connection ? STATUS_OK : connect_daemon(session);
    if (status)
        return status;

    uint64_t line = session->failure->line;
    if (!buffer_reserve(&session->lines, sizeof(line)))
        return fail(session->failure, STATUS_REFUSED, "out of memory");

    int result;
    int64_t start = now_ms();
    do
        result = connection_send_command(session->connection, command);
    while (result == -ETIMEDOUT && worth_waiting(session, start));

    if (result == -EPIPE && (status = exchange(session)))
        return status;
    if (result == -EPIPE || result == -ETIMEDOUT)
        return fail_connection(session, result);
    if (result < 0)
        return fail(session->failure, STATUS_REFUSED, "%s", rasterd_error(session->connection));
    buffer_append(&session->lines, &line, sizeof(line));
    return STATUS_OK;
}

void session_mark_settled(struct session *session)
{
    session->settled = rasterd_last_command(session->connection);
    session->lines.length = 0;
    tracker_settle(&session->tracker);
}

enum status session_settle(struct session *session)
{
    if (!session->connection || !session->lines.length)
        return STATUS_OK;

    const struct rasterd_message *done;
    enum status status = transmit(session, &(struct command){.verb = &verbs[VERB_SYNC]});
    if (status || (status = session_await(session, MESSAGE_DONE, &done)))
        return status;
    session_mark_settled(session);
    return STATUS_OK;
}

static enum status print_command(struct session *session, const struct command *command)
{
    session->text.length = 0;
    int result = text_write(&session->text, command);
    if (result < 0)
        return fail(session->failure, STATUS_REFUSED, "can't write %s as text: %s", command->verb->name,
                    strerror(-result));
    fwrite(session->text.data, 1, session->text.length, stdout);
    return STATUS_OK;
}

enum status session_send(struct session *session, const struct command *command)
{
    enum status status = STATUS_OK;
    if (!session->transaction_depth && session->lines.length / sizeof(uint64_t) >= UNSETTLED_COMMANDS)
        status = session_settle(session);
    if (!status)
        status = session->options->print ? print_command(session, command) : transmit(session, command);
    if (status)
        return status;
    if (!tracker_note(&session->tracker, command, session->transaction_depth))
        return fail(session->failure, STATUS_REFUSED, "out of memory");

    enum verb_kind kind = command->verb->kind;
    if (kind == VERB_BEGIN && session->transaction_depth++ == 0)
        session->transaction_line = session->failure->line;
    if ((kind == VERB_COMMIT || kind == VERB_ABORT) && session->transaction_depth)
        session->transaction_depth--;
    return STATUS_OK;
}

enum status session_send_verb(struct session *session, enum verb_kind kind)
{
    return session_send(session, &(struct command){.verb = &verbs[kind]});
}

enum status session_abandon(struct session *session, enum status status)
{
    if (!session->connection && !session->options->print)
        return status;

    struct failure own = *session->failure;
    enum status earlier = STATUS_OK;
    while (!earlier && session->transaction_depth)
        earlier = session_send_verb(session, VERB_ABORT);
    if (!earlier)
        earlier = session_settle(session);
    if (earlier == STATUS_REFUSED)
        return earlier;
    *session->failure = own;
    return status;
}
