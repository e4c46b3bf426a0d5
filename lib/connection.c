#include "lib/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/clock.h"
#include "protocol/binary.h"

enum {
    RETRY_MS = 20,
    FAREWELL_MS = 10000, /* how long rasterd_disconnect waits for a daemon that is away */
};

const char *rasterd_default_socket(void)
{
    const char *path = secure_getenv("RASTERD_SOCKET");
    return path && *path ? path : "/run/rasterd.socket";
}

static int open_patiently(struct link *link, int timeout_ms)
{
    int64_t start = now_ms();
    int result;
    while ((result = link_open(link, time_left(start, timeout_ms))) < 0) {
        int left = time_left(start, timeout_ms);
        if (left == 0 || (result != -ENOENT && result != -ECONNREFUSED && result != -EAGAIN))
            return result == -EAGAIN ? -ETIMEDOUT : result;
        poll(NULL, 0, left > 0 && left < RETRY_MS ? left : RETRY_MS);
    }
    return 0;
}

void outbox_discard(struct outbox *outbox)
{
    if (outbox->memfd >= 0)
        close(outbox->memfd);
    outbox->bytes.length = 0;
    *outbox = (struct outbox){.bytes = outbox->bytes, .memfd = -1};
}

static void destroy(struct rasterd *connection)
{
    link_finish(&connection->link);
    outbox_discard(&connection->outbox);
    buffer_finish(&connection->outbox.bytes);
    inbox_finish(&connection->inbox);
    arena_finish(&connection->scratch);
    free(connection);
}

int rasterd_connect(struct rasterd **connection, const char *path, int timeout_ms)
{
    *connection = NULL;
    struct rasterd *made = malloc(sizeof(*made));
    if (!made)
        return -ENOMEM;
    *made = (struct rasterd){.timeout_ms = -1, .outbox.memfd = -1};
    int result = link_init(&made->link, path ? path : rasterd_default_socket());
    if (result == 0)
        result = open_patiently(&made->link, timeout_ms);
    if (result == 0) {
        buffer_append(&made->outbox.bytes, BINARY_HELLO, BINARY_HELLO_SIZE);
        result = buffer_settle(&made->outbox.bytes, 0);
    }
    if (result < 0)
        destroy(made);
    else
        *connection = made;
    return result;
}

void rasterd_set_timeout(struct rasterd *connection, int timeout_ms)
{
    connection->timeout_ms = timeout_ms;
}

const char *rasterd_error(const struct rasterd *connection)
{
    return connection->error.message;
}

int connection_fail(struct rasterd *connection, int error)
{
    char text[128];
    refuse(&connection->error, "%s",
           error == -EPIPE        ? "the daemon closed the connection"
           : error == -ECONNRESET ? "the daemon went away, and commands may have been lost"
           : error == -ETIMEDOUT  ? "the daemon did not answer in time"
           : error == -EPROTO     ? "the daemon's answer can't be understood"
           : error == -EMSGSIZE   ? "the command is too long; the limit is 1 MiB"
                                  : strerror_r(-error, text, sizeof(text)));
    return error;
}

static ssize_t send_some(struct outbox *outbox, int fd)
{
    struct iovec bytes = {outbox->bytes.data + outbox->sent, outbox->bytes.length - outbox->sent};
    struct msghdr header = {.msg_iov = &bytes, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    if (outbox->memfd >= 0) {
        header.msg_control = control;
        header.msg_controllen = sizeof(control);
        struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), &outbox->memfd, sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &header, MSG_NOSIGNAL));
}

static void outbox_send(struct outbox *outbox, int fd)
{
    while (!outbox->ended && outbox->sent < outbox->bytes.length) {
        ssize_t sent = send_some(outbox, fd);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0)
            outbox->ended = errno == ECONNRESET ? -EPIPE : -errno;
        else
            outbox->sent += (size_t)sent;
        if (outbox->memfd >= 0)
            close(outbox->memfd);
        outbox->memfd = -1;
    }
    outbox->sent = outbox->bytes.length = 0;
}

int rasterd_fd(const struct rasterd *connection)
{
    return connection->link.poller;
}

int rasterd_dispatch(struct rasterd *connection)
{
    struct link *link = &connection->link;
    if (connection->resume.presence == DAEMON_PRESENT)
        outbox_send(&connection->outbox, link->socket);
    if (link->socket >= 0)
        inbox_receive(connection);
    resume_step(connection);
    link_want_write(link, connection->resume.presence == DAEMON_PRESENT && connection->outbox.bytes.length);

    int ended = connection->inbox.ended;
    /* A daemon that no longer reads may still have something to say, so that alone is not the end. */
    if (!ended && connection->outbox.ended != -EPIPE)
        ended = connection->outbox.ended;
    return ended ? connection_fail(connection, ended) : 0;
}

int connection_wait(struct rasterd *connection, int timeout_ms)
{
    if (connection->inbox.ended || (connection->outbox.ended && connection->outbox.ended != -EPIPE))
        return rasterd_dispatch(connection);
    int64_t start = now_ms();
    for (;;) {
        struct pollfd watch = {rasterd_fd(connection), POLLIN, 0};
        int ready = TEMP_FAILURE_RETRY(poll(&watch, 1, time_left(start, timeout_ms)));
        if (ready <= 0)
            return connection_fail(connection, ready == 0 ? -ETIMEDOUT : -errno);

        /* An attempt to reconnect that comes to nothing is no movement. */
        bool was_present = connection->resume.presence == DAEMON_PRESENT;
        uint64_t messages = connection->inbox.appended;
        int result = rasterd_dispatch(connection);
        if (result < 0 || was_present || connection->inbox.appended != messages)
            return result;
    }
}

static int flush(struct rasterd *connection, int away_timeout_ms)
{
    struct outbox *outbox = &connection->outbox;
    uint64_t base = connection->resume.base;
    if (connection->resume.presence == DAEMON_PRESENT) {
        outbox_send(outbox, connection->link.socket);
        link_want_write(&connection->link, outbox->bytes.length > 0);
    }
    int result = outbox->ended ? rasterd_dispatch(connection) : 0;
    while (result == 0 && (outbox->bytes.length || resume_awaits_close(connection)))
        result =
            connection_wait(connection, connection->resume.presence == DAEMON_PRESENT ? connection->timeout_ms
                                                                                      : away_timeout_ms);
    if (result < 0)
        return result;
    if (connection->resume.base != base && connection->resume.report.lost_to.given)
        return connection_fail(connection, -ECONNRESET);
    return outbox->ended ? connection_fail(connection, outbox->ended) : 0;
}

int rasterd_flush(struct rasterd *connection)
{
    return flush(connection, connection->timeout_ms);
}

int rasterd_disconnect(struct rasterd *connection)
{
    if (!connection)
        return 0;
    int result = flush(connection, connection->timeout_ms < 0 ? FAREWELL_MS : connection->timeout_ms);
    if (result == 0 && connection->resume.unreported)
        result = -ECONNRESET;
    destroy(connection);
    return result;
}

int rasterd_wait_message(struct rasterd *connection, int timeout_ms, const struct rasterd_message **message)
{
    int64_t start = now_ms();
    int result = connection->outbox.bytes.length ? rasterd_dispatch(connection) : 0;
    while (result == 0 && !connection->inbox.first)
        result = connection_wait(connection, time_left(start, timeout_ms));
    *message = rasterd_next_message(connection);
    return *message ? 0 : result;
}
