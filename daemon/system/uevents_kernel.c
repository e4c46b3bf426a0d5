/* The build without udev listens to the kernel itself, and so wakes for the events of all other devices too.
 */
#include "system/uevents.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define KERNEL_GROUP 1

struct uevents {
    struct watch watch;
    void (*heard)(void *data, struct uevent event);
    void *data;
};

/* A message is a run of strings, most of them KEY=VALUE. The value is empty if there is no such key. */
static const char *value_of(const char *message, size_t size, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = message; at < message + size; at += strlen(at) + 1)
        if (strncmp(at, key, length) == 0 && at[length] == '=')
            return at + length + 1;
    return "";
}

static void message_ready(struct watch *watch, uint32_t events)
{
    struct uevents *uevents = container_of(watch, struct uevents, watch);
    char message[8192];
    struct sockaddr_nl sender = {0};
    socklen_t sender_size = sizeof sender;
    ssize_t size =
        recvfrom(watch->fd, message, sizeof message - 1, 0, (struct sockaddr *)&sender, &sender_size);
    if (size < 0 && (errno == ENOBUFS || errno == ENOMEM))
        uevents->heard(uevents->data, (struct uevent){0});
    if (size <= 0 || sender.nl_pid != 0)
        return;
    message[size] = '\0';

    const char *subsystem = value_of(message, size, "SUBSYSTEM");
    struct uevent event = {
        .device = makedev(strtoul(value_of(message, size, "MAJOR"), NULL, 10),
                          strtoul(value_of(message, size, "MINOR"), NULL, 10)),
        .removed = strcmp(value_of(message, size, "ACTION"), "remove") == 0,
    };
    /* Connectors and the console have no device number; their card has an event of its own. */
    if (event.device && (strcmp(subsystem, "drm") == 0 || strcmp(subsystem, "graphics") == 0))
        uevents->heard(uevents->data, event);
}

static int listen_to_kernel(struct uevents *uevents, struct loop *loop)
{
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);
    if (fd < 0)
        return -errno;
    struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP};
    int result = bind(fd, (struct sockaddr *)&address, sizeof address) < 0
                     ? -errno
                     : watch_start(&uevents->watch, loop, fd, EPOLLIN, message_ready);
    if (result < 0)
        close(fd);
    return result;
}

int uevents_create(struct loop *loop, void (*heard)(void *data, struct uevent event), void *data,
                   struct uevents **uevents)
{
    struct uevents *made = calloc(1, sizeof *made);
    if (!made)
        return -ENOMEM;
    made->heard = heard;
    made->data = data;
    int result = listen_to_kernel(made, loop);
    if (result < 0) {
        free(made);
        return result;
    }
    *uevents = made;
    return 0;
}

void uevents_destroy(struct uevents *uevents)
{
    if (!uevents)
        return;
    int fd = uevents->watch.fd;
    watch_stop(&uevents->watch);
    close(fd);
    free(uevents);
}
