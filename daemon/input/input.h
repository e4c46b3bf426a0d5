/* Keyboards, scanners, knobs, pointers and touch screens. All of it belongs to the loop's thread. */
#pragma once

#include <stdbool.h>

#include "base/box.h"
#include "base/loop.h"
#include "base/problems.h"
#include "base/settings.h"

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
    int finger;             /* a touch's number among those of all devices, or -1 for a pointer */
    bool cancelled; /* a release: it was withdrawn, as a palm's touch is, and must not count as a tap */
};

struct input;

/* An output, as far as touch needs to know it. */
struct input_view {
    char name[32];
    int width, height; /* upright */
    int rotation;      /* degrees clockwise from upright to the panel */
    struct box screen; /* where the screen lies, in the output's upright pixels */
};

struct input_screen {
    int width, height;
    int view_count;
    struct input_view views[SETTINGS_MAX_OUTPUTS];
};

/*
 * NULL, after logging why, if memory is short. Devices may come and go later. `problems` must outlive it.
 * `deliver` must neither reconfigure nor destroy it.
 */
struct input *input_create(struct loop *loop, const struct settings *settings, struct problems *problems,
                           void (*deliver)(void *data, const struct input_event *event), void *data);
/* Delivers nothing more. Accepts NULL. */
void input_destroy(struct input *input);
/* If the settings of input have changed, every device leaves and comes back. */
void input_reconfigure(struct input *input, const struct settings *settings);
/* Devices are grabbed from the first view on. Until then they may belong to a desktop. */
void input_set_screen(struct input *input, const struct input_screen *screen);

/* Its strings last only as long as the callback. */
struct input_description {
    const char *name, *id, *path;
    const char *kinds;                  /* such as "keyboard,mouse" */
    const char *driver;                 /* "libinput" or "evdev" */
    const char *port, *output, *layout; /* NULL where there is none */
    bool grabbed, absolute, calibrated;
};

/* Calls back for each device that is being read. Accepts NULL. */
void input_describe(const struct input *input,
                    void (*each)(void *data, const struct input_description *device), void *data);

/* From a device's raw point to its panel: x = xx * raw.x + xy * raw.y + x0, and y likewise. */
struct input_matrix {
    double xx, xy, x0;
    double yx, yy, y0;
};

/* These give -ENODEV if `input` is NULL, or the device has left or has no absolute positions. */

/* The part of the screen that the device's panel shows. -ERANGE if there is none. */
int input_device_area(const struct input *input, uint32_t device_id, struct box *area);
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
