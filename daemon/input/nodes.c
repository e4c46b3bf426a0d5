#include "input/nodes.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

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
