#include "server/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "server/connection.h"

/* The kernel's SCM_MAX_FD: one read brings no more. */
#define MOST_FDS 253

struct arrival {
    int fds[MOST_FDS];
    int count;
    bool truncated;
};

/* Takes up to `room` descriptors, and counts them as the user's. */
static ssize_t receive_with(struct connection *connection, struct iovec space, int room, int flags,
                            struct arrival *arrival)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof arrival->fds)];
    struct msghdr message = {.msg_iov = &space,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = room ? CMSG_LEN((size_t)room * sizeof(int)) : 0};
    ssize_t size = recvmsg(connection->fd, &message, flags | MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    arrival->count = 0;
    arrival->truncated = size >= 0 && message.msg_flags & MSG_CTRUNC;
    if (size < 0)
        return errno == EAGAIN || errno == ENOMEM ? -errno : 0;

    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS) {
            size_t bytes = part->cmsg_len - CMSG_LEN(0);
            memcpy(arrival->fds + arrival->count, CMSG_DATA(part), bytes);
            arrival->count += (int)(bytes / sizeof(int));
        }
    }
    ration_count(connection->ration, arrival->count);
    return size;
}

static void discard_all(struct connection *connection, const struct arrival *arrival)
{
    for (int i = 0; i < arrival->count; i++)
        ration_discard(connection->ration, arrival->fds[i]);
}

/*
 * The kernel closes the descriptors that a read has no room for, on the reader's thread. So a user who is
 * short of room has its input peeked at first. Gives how many bytes are safe to read.
 */
static ssize_t look_ahead(struct connection *connection, struct iovec space, int room)
{
    struct arrival arrival;
    ssize_t size = receive_with(connection, space, 0, MSG_PEEK, &arrival);
    if (!arrival.truncated)
        return size;
    if (connection->ration->closer.count)
        return -EBUSY;
    /* Peeking makes copies, which need room too. */
    size = receive_with(connection, space, room / 2, MSG_PEEK, &arrival);
    discard_all(connection, &arrival);
    return arrival.truncated ? -EMFILE : size;
}

/* Only memfds are kept. A client's own end of the connection, for one, would keep it open for ever. */
static void hand_over(struct connection *connection, int fd)
{
    bool memfd = fcntl(fd, F_GET_SEALS) >= 0;
    if (!memfd)
        ration_discard(connection->ration, fd);
    reader_add_fd(&connection->intake.reader, memfd ? fd : -1);
}

ssize_t receive(struct connection *connection)
{
    struct reader *reader = &connection->intake.reader;
    struct iovec space;
    space.iov_base = reader_space(reader, &space.iov_len);
    if (!space.iov_base)
        return -ENOMEM;

    int room = min_int(ration_room(connection->ration, connection->admin), MOST_FDS);
    if (room < MOST_FDS) {
        ssize_t safe = look_ahead(connection, space, room);
        if (safe <= 0)
            return safe;
        space.iov_len = (size_t)safe;
    }

    struct arrival arrival;
    ssize_t size = receive_with(connection, space, room, 0, &arrival);
    /* With some lost, later messages would be paired with the wrong ones. */
    if (arrival.truncated) {
        discard_all(connection, &arrival);
        return -EMFILE;
    }
    for (int i = 0; i < arrival.count; i++)
        hand_over(connection, arrival.fds[i]);
    if (size > 0)
        reader_filled(reader, (size_t)size);
    return size;
}
