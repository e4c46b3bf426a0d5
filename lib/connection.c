#include "lib/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "protocol/binary.h"

enum { RETRY_MS = 20 };

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* What is left of a timeout that began at `start`. A negative one never runs out. */
static int time_left(int64_t start, int timeout_ms)
{
    if (timeout_ms < 0)
        return -1;
    int64_t left = start + timeout_ms - now_ms();
    return left > 0 ? (int)left : 0;
}

const char *rasterd_default_socket(void)
{
    const char *path = secure_getenv("RASTERD_SOCKET");
    return path && *path ? path : "/run/rasterd.socket";
}

static int connect_socket(int fd, const char *path, int timeout_ms)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof(address.sun_path))
        return length ? -ENAMETOOLONG : -EINVAL;
    memcpy(address.sun_path, path, length + 1);
    int64_t start = now_ms();
    while (connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0) {
        int error = errno, left = time_left(start, timeout_ms);
        if (left == 0 || (error != ENOENT && error != ECONNREFUSED && error != EAGAIN))
            return error == EAGAIN ? -ETIMEDOUT : -error;
        poll(NULL, 0, left > 0 && left < RETRY_MS ? left : RETRY_MS);
    }
    return 0;
}

static void destroy(struct rasterd *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    if (connection->outbox.memfd >= 0)
        close(connection->outbox.memfd);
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
    made->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int result =
        made->fd < 0 ? -errno : connect_socket(made->fd, path ? path : rasterd_default_socket(), timeout_ms);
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

void rasterd_disconnect(struct rasterd *connection)
{
    if (!connection)
        return;
    rasterd_flush(connection);
    destroy(connection);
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
           error == -EPIPE       ? "the daemon closed the connection"
           : error == -ETIMEDOUT ? "the daemon did not answer in time"
           : error == -EPROTO    ? "the daemon's answer can't be understood"
           : error == -EMSGSIZE  ? "the command is too long; the limit is 1 MiB"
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
    return connection->fd;
}

short rasterd_poll_events(const struct rasterd *connection)
{
    return connection->outbox.bytes.length ? POLLIN | POLLOUT : POLLIN;
}

int rasterd_dispatch(struct rasterd *connection)
{
    outbox_send(&connection->outbox, connection->fd);
    inbox_receive(&connection->inbox, connection->fd);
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
    struct pollfd watch = {connection->fd, rasterd_poll_events(connection)};
    int64_t start = now_ms();
    int ready = TEMP_FAILURE_RETRY(poll(&watch, 1, time_left(start, timeout_ms)));
    if (ready <= 0)
        return connection_fail(connection, ready == 0 ? -ETIMEDOUT : -errno);
    return rasterd_dispatch(connection);
}

int rasterd_flush(struct rasterd *connection)
{
    struct outbox *outbox = &connection->outbox;
    outbox_send(outbox, connection->fd);
    while (outbox->bytes.length) {
        int result = connection_wait(connection, connection->timeout_ms);
        if (result < 0)
            return result;
    }
    if (!outbox->ended)
        return 0;
    inbox_receive(&connection->inbox, connection->fd);
    return connection_fail(connection, outbox->ended);
}

int rasterd_wait_message(struct rasterd *connection, int timeout_ms, const struct rasterd_message **message)
{
    int64_t start = now_ms();
    int result = 0;
    outbox_send(&connection->outbox, connection->fd);
    while (result == 0 && !connection->inbox.first)
        result = connection_wait(connection, time_left(start, timeout_ms));
    *message = rasterd_next_message(connection);
    return *message ? 0 : result;
}
