/* The event nodes in /dev/input, and news of them. It works with and without udev. The loop's thread. */
#pragma once

#include <sys/types.h>

#include "base/loop.h"

#define NODES_FOLDER "/dev/input"

struct nodes {
    struct watch watch;
    int parent_watch; /* on /dev, while the folder doesn't exist; else -1 */
    void (*changed)(struct nodes *nodes);
};

/* `changed` is called when a node may have come, gone or got new permissions. 0 or a negative errno. */
int nodes_start(struct nodes *nodes, struct loop *loop, void (*changed)(struct nodes *nodes));
/* Harmless if zeroed. */
void nodes_stop(struct nodes *nodes);

/* In the order of their numbers. */
void nodes_each(void (*found)(void *data, const char *path), void *data);

/* What udev and sysfs know of a node, which need not be readable. */
struct node_facts {
    enum { NODE_WITHOUT_UDEV, NODE_AWAITS_UDEV, NODE_PREPARED } udev;
    bool foreign; /* a udev rule gave it to another seat, or hid it from libinput */
    char name[128];
};
struct node_facts node_facts(dev_t number);
