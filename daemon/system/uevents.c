/*
 * udev reports a device once its permissions and links are in place, and filters in the kernel, so that other
 * devices don't wake us. Until udevd runs, which may be never, we also listen to the kernel itself.
 */
#include "system/uevents.h"

#include <errno.h>
#include <libudev.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

struct source {
    struct uevents *uevents;
    struct udev_monitor *monitor;
    struct watch watch;
};

struct uevents {
    struct udev *context;
    struct source udev, kernel;
    void (*heard)(void *data, struct uevent event);
    void *data;
};

static void source_stop(struct source *source)
{
    watch_stop(&source->watch);
    source->monitor = udev_monitor_unref(source->monitor);
}

static void source_ready(struct watch *watch, uint32_t events)
{
    struct source *source = container_of(watch, struct source, watch);
    struct uevents *uevents = source->uevents;
    errno = 0;
    struct udev_device *device = udev_monitor_receive_device(source->monitor);
    if (!device) {
        if (errno == ENOBUFS || errno == ENOMEM)
            uevents->heard(uevents->data, (struct uevent){0});
        return;
    }
    const char *action = udev_device_get_action(device);
    struct uevent event = {udev_device_get_devnum(device), action && strcmp(action, "remove") == 0};
    udev_device_unref(device);
    if (source == &uevents->udev)
        source_stop(&uevents->kernel);
    /* Connectors and the console have no device number; their card has an event of its own. */
    if (event.device)
        uevents->heard(uevents->data, event);
}

static int source_start(struct source *source, struct uevents *uevents, struct loop *loop, const char *name)
{
    source->uevents = uevents;
    source->monitor = udev_monitor_new_from_netlink(uevents->context, name);
    if (!source->monitor)
        return -errno;
    int result = udev_monitor_filter_add_match_subsystem_devtype(source->monitor, "drm", NULL);
    if (result >= 0)
        result = udev_monitor_filter_add_match_subsystem_devtype(source->monitor, "graphics", NULL);
    if (result >= 0)
        result = udev_monitor_enable_receiving(source->monitor);
    if (result >= 0)
        result =
            watch_start(&source->watch, loop, udev_monitor_get_fd(source->monitor), EPOLLIN, source_ready);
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
    made->context = udev_new();
    int result = made->context ? source_start(&made->udev, made, loop, "udev") : -ENOMEM;
    if (result == 0 && access("/run/udev/control", F_OK) < 0)
        result = source_start(&made->kernel, made, loop, "kernel");
    if (result < 0) {
        uevents_destroy(made);
        return result;
    }
    *uevents = made;
    return 0;
}

void uevents_destroy(struct uevents *uevents)
{
    if (!uevents)
        return;
    source_stop(&uevents->kernel);
    source_stop(&uevents->udev);
    udev_unref(uevents->context);
    free(uevents);
}
