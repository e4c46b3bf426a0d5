#include "server/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"
#include "server/peer.h"

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Returns what stands in the way, or NULL. */
static const char *free_address(const struct sockaddr_un *address)
{
    struct stat status;
    if (lstat(address->sun_path, &status) < 0)
        return NULL;
    if (!S_ISSOCK(status.st_mode))
        return "something that is not a socket is there";

    int probe = new_socket();
    if (probe < 0)
        return strerror(errno);
    int error = connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 ? errno : 0;
    close(probe);
    if (!error || error == EAGAIN)
        return "another program is listening there";
    if (error != ECONNREFUSED)
        return strerror(error);
    return unlink(address->sun_path) < 0 ? strerror(errno) : NULL;
}

static int bind_for_group(int fd, const struct sockaddr_un *address, gid_t group)
{
    mode_t mask = umask(0117);
    int result = bind(fd, (const struct sockaddr *)address, sizeof *address);
    umask(mask);
    if (result < 0)
        return -1;

    /* A user outside the group can't give it away, and is left with a socket for their own group. */
    if (group != NO_GROUP && lchown(address->sun_path, (uid_t)-1, group) < 0 && errno != EPERM)
        return -1;
    return listen(fd, SOMAXCONN);
}

int socket_open(const char *path, gid_t group, const char **obstacle)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path) {
        *obstacle = "a socket's path must have 1 to 107 bytes";
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));
    if ((*obstacle = free_address(&address)))
        return -1;

    int fd = new_socket();
    if (fd >= 0 && bind_for_group(fd, &address, group) == 0)
        return fd;
    *obstacle = strerror(errno);
    if (fd >= 0)
        close(fd);
    return -1;
}

int socket_listen(const char *path)
{
    const char *obstacle;
    int fd = socket_open(path, peer_group_named("rasterd"), &obstacle);
    if (fd < 0)
        log_error("cannot listen on %s: %s; --socket chooses another path", path, obstacle);
    return fd;
}
