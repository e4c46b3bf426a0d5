#include "input/nodes.h"

#include <dirent.h>
#include <errno.h>
#include <libudev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "input/profile.h"

/* The kernel makes the folder for the first device, and removes it with the last. */
static int follow_folder(struct nodes *nodes)
{
    int fd = nodes->watch.fd;
    uint32_t changes = IN_CREATE | IN_DELETE | IN_ATTRIB | IN_MOVE;
    if (inotify_add_watch(fd, NODES_FOLDER, changes) < 0) {
        nodes->parent_watch = inotify_add_watch(fd, "/dev", IN_CREATE);
        if (nodes->parent_watch < 0)
            return -errno;
        /* It may have been made just now. */
        if (inotify_add_watch(fd, NODES_FOLDER, changes) < 0)
            return errno == ENOENT ? 0 : -errno;
    }
    if (nodes->parent_watch >= 0)
        inotify_rm_watch(fd, nodes->parent_watch);
    nodes->parent_watch = -1;
    return 0;
}

static void news_ready(struct watch *watch, uint32_t events)
{
    struct nodes *nodes = container_of(watch, struct nodes, watch);
    char news[4096];
    if (read(watch->fd, news, sizeof news) <= 0)
        return;
    follow_folder(nodes);
    nodes->changed(nodes);
}

int nodes_start(struct nodes *nodes, struct loop *loop, void (*changed)(struct nodes *nodes))
{
    *nodes = (struct nodes){.parent_watch = -1, .changed = changed};
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return -errno;
    int error = watch_start(&nodes->watch, loop, fd, EPOLLIN, news_ready);
    if (error) {
        close(fd);
        return error;
    }
    return follow_folder(nodes);
}

void nodes_stop(struct nodes *nodes)
{
    if (!nodes->watch.loop)
        return;
    int fd = nodes->watch.fd;
    watch_stop(&nodes->watch);
    close(fd);
}

static int is_event_node(const struct dirent *entry)
{
    return strncmp(entry->d_name, "event", strlen("event")) == 0;
}

void nodes_each(void (*found)(void *data, const char *path), void *data)
{
    struct dirent **entries = NULL;
    int count = scandir(NODES_FOLDER, &entries, is_event_node, versionsort);
    for (int i = 0; i < count; i++) {
        char path[sizeof NODES_FOLDER + sizeof entries[i]->d_name];
        snprintf(path, sizeof path, NODES_FOLDER "/%s", entries[i]->d_name);
        found(data, path);
        free(entries[i]);
    }
    free(entries);
}

static bool differs(struct udev_device *device, const char *property, const char *usual)
{
    const char *value = udev_device_get_property_value(device, property);
    return value && strcmp(value, usual) != 0;
}

struct node_facts node_facts(dev_t number)
{
    struct node_facts facts = {.udev = NODE_WITHOUT_UDEV, .name = "the device"};
    struct udev *udev = udev_new();
    struct udev_device *device = udev ? udev_device_new_from_devnum(udev, 'c', number) : NULL;
    if (device) {
        if (udev_device_get_is_initialized(device) > 0)
            facts.udev = NODE_PREPARED;
        else if (access("/run/udev/control", F_OK) == 0)
            facts.udev = NODE_AWAITS_UDEV;
        facts.foreign = differs(device, "ID_SEAT", "seat0") || differs(device, "LIBINPUT_IGNORE_DEVICE", "0");
        struct udev_device *parent = udev_device_get_parent(device);
        const char *name = parent ? udev_device_get_sysattr_value(parent, "name") : NULL;
        if (name)
            profile_copy_printable(facts.name, sizeof facts.name, name);
        udev_device_unref(device);
    }
    udev_unref(udev);
    return facts;
}
