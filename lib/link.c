#include "lib/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* The program may change its folder before it has to connect again, so the path is made absolute if it fits.
 */
static int set_address(struct sockaddr_un *address, const char *path)
{
    size_t length = strlen(path), room = sizeof(address->sun_path);
    if (length == 0 || length >= room)
        return length ? -ENAMETOOLONG : -EINVAL;
    char *end = address->sun_path;
    if (*path != '/' && getcwd(end, room - length - 1))
        end = stpcpy(end + strlen(end), "/");
    memcpy(end, path, length + 1);
    return 0;
}

static int watch(struct link *link, int operation, int fd, uint32_t events)
{
    return epoll_ctl(link->poller, operation, fd, &(struct epoll_event){.events = events}) < 0 ? -errno : 0;
}

int link_init(struct link *link, const char *path)
{
    *link = (struct link){.address.sun_family = AF_UNIX, .poller = -1, .timer = -1, .socket = -1};
    int result = set_address(&link->address, path);
    if (result < 0)
        return result;
    link->poller = epoll_create1(EPOLL_CLOEXEC);
    if (link->poller < 0)
        return -errno;
    link->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return link->timer < 0 ? -errno : watch(link, EPOLL_CTL_ADD, link->timer, EPOLLIN);
}

void link_finish(struct link *link)
{
    const int fds[] = {link->socket, link->timer, link->poller};
    for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

/* Only a connect that blocks stands in line at a full backlog. Trying again and again may never get in. */
static int connect_within(int fd, const struct sockaddr_un *address, int wait_ms)
{
    struct timeval wait = {wait_ms / 1000, wait_ms % 1000 * 1000L};
    int result = connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 ? -errno : 0;
    if (result != -EAGAIN || wait_ms == 0 ||
        (wait_ms > 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof(wait)) < 0) ||
        fcntl(fd, F_SETFL, 0) < 0)
        return result;
    if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0)
        return errno == EINTR ? -EAGAIN : -errno;
    return fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ? -errno : 0;
}

int link_open(struct link *link, int wait_ms)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    int result = connect_within(fd, &link->address, wait_ms);
    if (result == 0)
        result = watch(link, EPOLL_CTL_ADD, fd, EPOLLIN);
    if (result < 0)
        close(fd);
    else
        link->socket = fd;
    return result;
}

void link_close(struct link *link)
{
    /* Closing alone would leave it in the poller while a forked child has a copy. */
    watch(link, EPOLL_CTL_DEL, link->socket, 0);
    close(link->socket);
    link->socket = -1;
    link->writing = false;
}

void link_want_write(struct link *link, bool writing)
{
    if (writing != link->writing &&
        watch(link, EPOLL_CTL_MOD, link->socket, writing ? EPOLLIN | EPOLLOUT : EPOLLIN) == 0)
        link->writing = writing;
}

void link_wake_at(struct link *link, int64_t when_ms)
{
    struct itimerspec when = {.it_value = {when_ms / 1000, when_ms % 1000 * 1000000}};
    timerfd_settime(link->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

bool link_hung_up(const struct link *link)
{
    struct pollfd socket = {.fd = link->socket};
    return poll(&socket, 1, 0) > 0 && socket.revents & POLLHUP;
}
