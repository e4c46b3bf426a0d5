/*
 * What a backend builds on: an output with its buffers and the life of a frame. The backend only commits a
 * buffer and says when it has flipped; rotation, retries, time-outs, pacing and light are the same for all
 * and happen here.
 */
#pragma once

#include "output/output.h"

#define DISPLAY_MAX_DAMAGE 256

/* The loop's thread. */
struct outputs {
    struct loop *loop;
    const struct settings *settings;
    struct problems *problems;
    const struct output_listener *listener; /* NULL until outputs_create returns */
    void *data;
    struct list list;    /* of struct output */
    struct list devices; /* of struct output_device */

    bool power, brightness_set;
    double brightness, ceiling;
    struct backlight_levels found_levels;
    const char *backlight_class; /* a folder in sysfs */
    struct list tasks;
    struct timer task_timer;
};

void outputs_init(struct outputs *outputs, struct loop *loop, const struct settings *settings,
                  struct problems *problems);
/* Destroys the devices and drops waiting tasks. No worker may be painting. */
void outputs_finish(struct outputs *outputs);

/* Work that removes or changes displays. Zero it and set `run`. */
struct output_task {
    struct list link;
    bool waiting;
    void (*run)(struct output_task *task);
};

/*
 * Runs the task once, from the loop, as soon as no worker paints into any display; until then no frame
 * begins. Harmless on a task that is waiting already.
 */
void outputs_defer(struct outputs *outputs, struct output_task *task);
/* Harmless on a task that isn't waiting. */
void output_task_cancel(struct output_task *task);

/* A card or the like, which owns its displays. The loop's thread. */
struct output_device {
    struct list link;
    /* Removes its displays, unlinks it and frees it. */
    void (*destroy)(struct output_device *device);
};

struct display;

struct output_backend {
    /*
     * Starts showing a buffer, and turns the display on if it is off. `damage` is in the device's
     * coordinates, at most DISPLAY_MAX_DAMAGE boxes; without it, all is new. After returning 0, or just
     * before, the backend calls display_flipped or display_failed. -EBUSY asks to be called again soon; other
     * errors drop the frame.
     */
    int (*commit)(struct display *display, int buffer, const struct box *damage, int damage_count);
    /*
     * Turns the display off until the next commit. It is called between frames, perhaps before the first. If
     * it is NULL or fails, a black frame is committed instead.
     */
    int (*power_off)(struct display *display);
};

enum frame_state {
    FRAME_NONE,
    FRAME_PAINTING, /* acquired; workers write to the back buffer */
    FRAME_REFUSED,  /* the device was busy; the timer commits again */
    FRAME_FLIPPING, /* committed; the timer stops waiting for the flip */
    FRAME_ENDING,   /* flipped or dropped; the timer tells the listener */
};

enum light {
    LIGHT_UNKNOWN, /* as we found it, or waiting for a frame to light up with */
    LIGHT_ON,
    LIGHT_OFF,
};

/* The loop's thread. */
struct display {
    /* Filled in by the backend before display_add, except the output's width, height and rotation. */
    struct output output;
    int width, height; /* the device's */
    int orientation;   /* clockwise degrees that make a picture upright: 90 if the panel's right side is up */
    int buffer_count;
    uint8_t *memory[OUTPUT_MAX_BUFFERS];
    int pitch[OUTPUT_MAX_BUFFERS];

    struct outputs *outputs;
    enum frame_state state;
    int back; /* the buffer to paint next */
    bool painted[OUTPUT_MAX_BUFFERS];
    bool behind;  /* it lacks the frame before, so damage would not be enough */
    bool put_off; /* output_acquire was refused for a task's sake */
    int64_t deadline, next_tick;
    struct timer timer, recovery;

    int failures; /* frames in a row */
    int trouble;  /* the errno on report, or 0 */
    int reports;  /* since `reports_since` */
    int64_t reports_since;

    enum light light;
    bool light_changed; /* the brightness or the choice of backlight */
    int dimming;
    struct timer light_timer;
};

/* What the settings ask of the output with this name, or NULL. */
const struct format *display_format_override(const struct outputs *outputs, const char *name);

void display_add(struct display *display, struct outputs *outputs);
/* Only from a task or outputs_finish. */
void display_remove(struct display *display);
/* Only from a task. Follows the settings' rotation and backlight; the buffers and the picture stay meanwhile.
 */
void display_reconfigure(struct display *display);

/* Unless the device waited for a vertical blank, the frame is held to the refresh rate. */
void display_flipped(struct display *display, bool at_vblank);
/* The commit that was accepted has failed after all, with a negative errno. */
void display_failed(struct display *display, int error);
/* The device has lost its picture or its state: soon commits a whole frame, or turns it off again. */
void display_refresh(struct display *display);

/* Nanoseconds from one refresh to the next. */
int64_t display_period(const struct display *display);
