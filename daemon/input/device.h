/* One node in /dev/input, from its coming to its going, and all of them together. The loop's thread. */
#pragma once

#include "input/evdev.h"
#include "input/nodes.h"

struct input {
    struct loop *loop;
    struct problems *problems;
    struct settings settings; /* as the devices were opened with */
    struct seat seat;
    struct keymaps keymaps;
    struct nodes nodes;
    struct list devices;
    uint32_t last_id;
    bool grabbing;
    struct timer survey; /* to compare the devices with the nodes */
    struct timer keys;   /* the keyboards' earliest deadline, or at once for unread events */

    struct libinput *libinput; /* NULL until a device needs it */
    struct watch libinput_watch;
};

enum device_state {
    DEVICE_WAITING, /* for udev to set its permissions and properties */
    DEVICE_REFUSED, /* tried again whenever something changes */
    DEVICE_UNUSED,
    DEVICE_OPEN,
    DEVICE_GONE,
};

struct device {
    struct list link;
    struct input *input;
    char path[32];
    ino_t inode; /* tells it from a successor at the same path */
    dev_t number;
    int64_t came;
    enum device_state state;
    struct profile profile; /* all zeros until it has been opened */
    struct device_settings settings;

    int fd;
    struct libevdev *evdev;
    bool grabbed, calibrated;
    unsigned leds;
    struct source source;
    struct keyboard *keyboard; /* NULL without keys */

    struct libinput_device *handle; /* NULL if the reader reads it */
    struct evdev_reader reader;
    bool unread; /* the reader's turn ended before its events did */
    struct watch watch;
};

/* Adds it to the list, as waiting. NULL if the node has gone or memory is short. */
struct device *device_create(struct input *input, const char *path);
/* Lets go of all that it holds, with events. */
void device_destroy(struct device *device);
bool device_is_gone(const struct device *device);

/* Does what could not be done so far: opening it, or grabbing it. What fails is a problem. */
void device_try(struct device *device);
void device_load_calibration(struct device *device);
void device_read(struct device *device);
void device_show_leds(struct device *device);

/* After keys were read: sets the timer and the LEDs. */
void input_follow_keys(struct input *input);
