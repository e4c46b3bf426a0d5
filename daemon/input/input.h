/* Keyboards, pointers and touch screens. All of it belongs to the loop's thread. */
#pragma once

#include <stdbool.h>

#include "base/loop.h"

/* The longest scan, in bytes. The largest QR code holds 7089 digits. */
#define INPUT_MAX_SCAN_BYTES 8192

enum input_kind { INPUT_KEY, INPUT_PRESS, INPUT_RELEASE, INPUT_MOTION, INPUT_SCROLL, INPUT_SCAN, INPUT_KNOB };

enum input_modifier { INPUT_SHIFT = 1, INPUT_CONTROL = 2, INPUT_ALT = 4, INPUT_SUPER = 8 };

/* In fractions of a device's range or of a panel: 0 is the left or top edge, and 1 the other. */
struct input_point {
    double x, y;
};

/* Its strings last only as long as the callback. */
struct input_event {
    enum input_kind kind;
    const char *key;        /* INPUT_KEY: the keysym's name, such as "a" or "Return" */
    const char *text;       /* INPUT_KEY: what it types, in UTF-8, or NULL; never a control character */
    bool down;              /* INPUT_KEY */
    bool repeat;            /* INPUT_KEY: it is held, and down again by itself */
    unsigned modifiers;     /* INPUT_KEY: enum input_modifier */
    const char *scan;       /* INPUT_SCAN: UTF-8 with its control characters, without the key that ended it */
    int steps;              /* INPUT_KNOB: positive is clockwise */
    const char *device;     /* its name, in UTF-8; NULL for an injected event */
    uint32_t device_id;     /* not reused while the daemon runs; 0 for an injected event */
    double x, y;            /* the others: screen pixels. A finger beside the picture is outside the screen */
    bool absolute;          /* from a touch screen, pen or absolute pointer, so that `raw` is set */
    struct input_point raw; /* where the device says it is, before calibration and rotation */
    double dx, dy;          /* INPUT_SCROLL: wheel notches, positive to the right and down */
    const char *button;     /* a pointer's press or release: "left", "right", "middle"...; else NULL */
    int finger;             /* a touch's slot, or -1 for a pointer */
    bool cancelled; /* INPUT_RELEASE: the touch was withdrawn, as a palm's is, and must not count as a tap */
};

struct input;

/* NULL, after logging why, if input is not to be had. Devices may come and go later. */
struct input *input_create(struct loop *loop, void (*deliver)(void *data, const struct input_event *event),
                           void *data);
void input_destroy(struct input *input);
void input_set_screen(struct input *input, int width, int height);

/* From a device's raw point to its panel: x = xx * raw.x + xy * raw.y + x0, and y likewise. */
struct input_matrix {
    double xx, xy, x0;
    double yx, yy, y0;
};

/* These three give -ENODEV if `input` is NULL, or the device has left or has no absolute positions. */

/*
 * Where a screen pixel lies on the unrotated panel that the device covers. -ERANGE if that panel doesn't
 * show the pixel, as when it is on another output.
 */
int input_panel_point(const struct input *input, uint32_t device_id, double x, double y,
                      struct input_point *panel);
/*
 * Saves the matrix under settings.calibration_dir and applies it. -EINVAL if it can't be inverted, or the
 * error that kept it from being saved; nothing has changed then.
 */
int input_calibration_set(struct input *input, uint32_t device_id, const struct input_matrix *matrix);
/* Forgets a device's calibration, or with 0 that of all that are plugged in. */
int input_calibration_reset(struct input *input, uint32_t device_id);
