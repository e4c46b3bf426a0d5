/* Reads a device through libevdev alone. The loop's thread. */
#pragma once

#include "input/kernel.h"
#include "input/keyboard.h"
#include "input/profile.h"

struct evdev_reader {
    struct libevdev *evdev;
    const struct profile *profile;
    struct source *source;
    struct keyboard *keyboard; /* NULL without keys */
    bool reverse;

    /* What the report under way has brought. */
    double dx, dy, wheel_x, wheel_y;
    unsigned changed_buttons, buttons;
    bool moved;

    int knob_position;
    bool stroking; /* a finger is on the touchpad, at stroke_at */
    struct input_point stroke_at;
    struct evdev_contact {
        int id;    /* the kernel's tracking id, or -1 */
        bool live; /* false for a palm, and for a finger that was there before us */
    } contacts[SEAT_MAX_FINGERS];
};

/* The fields up to `reverse` must be set. False if the device's touches are in a form that it can't read. */
bool evdev_reader_start(struct evdev_reader *reader);
/*
 * Takes what is waiting, for a few milliseconds at most. 0 if that was all, 1 if it must be called again
 * though the descriptor may not say so, or a negative errno once the device is gone.
 */
int evdev_reader_read(struct evdev_reader *reader);
/* One event that libevdev has applied to its state. `resync` marks those that stand in for lost ones. */
void evdev_reader_take(struct evdev_reader *reader, const struct kernel_event *event, bool resync);
