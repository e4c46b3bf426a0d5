/* Keyboards, pointers and touch screens. All of it belongs to the loop's thread. */
#pragma once

#include <stdbool.h>

#include "base/loop.h"

enum input_kind { INPUT_KEY, INPUT_PRESS, INPUT_RELEASE, INPUT_MOTION, INPUT_SCROLL, INPUT_SCAN, INPUT_KNOB };

enum input_modifier { INPUT_SHIFT = 1, INPUT_CONTROL = 2, INPUT_ALT = 4, INPUT_SUPER = 8 };

/* Its strings last only as long as the callback. */
struct input_event {
    enum input_kind kind;
    const char *key;    /* INPUT_KEY: the keysym's name, such as "a" or "Return" */
    const char *text;   /* INPUT_KEY: what it types, in UTF-8, or NULL; never a control character */
    bool down;          /* INPUT_KEY */
    bool repeat;        /* INPUT_KEY: it is held, and down again by itself */
    unsigned modifiers; /* INPUT_KEY: enum input_modifier */
    const char *scan;   /* INPUT_SCAN: UTF-8 with its control characters, without the key that ended it */
    int steps;          /* INPUT_KNOB: positive is clockwise */
    const char *device; /* its name, in UTF-8; NULL for an injected event */
    double x, y;        /* the others: screen pixels */
    double dx, dy;      /* INPUT_SCROLL: wheel notches, positive to the right and down */
    const char *button; /* a pointer's press or release: "left", "right", "middle"...; else NULL */
    int finger;         /* a touch's slot, or -1 for a pointer */
    bool cancelled; /* INPUT_RELEASE: the touch was withdrawn, as a palm's is, and must not count as a tap */
};

struct input;

/* NULL, after logging why, if input is not to be had. Devices may come and go later. */
struct input *input_create(struct loop *loop, void (*deliver)(void *data, const struct input_event *event),
                           void *data);
void input_destroy(struct input *input);
void input_set_screen(struct input *input, int width, int height);
