/*
 * Displays, as the compositor sees them. All of it belongs to the loop's thread, except scanout_write.
 *
 * A frame goes: output_acquire, scanout_write from workers, output_present, and later the listener's `shown`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/box.h"
#include "base/list.h"
#include "base/loop.h"
#include "base/problems.h"
#include "base/settings.h"
#include "output/backlight.h"
#include "output/format.h"
#include "pixel/isa.h"

#define OUTPUT_MAX_BUFFERS 2
#define OUTPUT_MAX_SIDE 16384

struct output_backend;

struct output {
    struct list link; /* in outputs_list */
    const struct output_backend *backend;
    char name[32];        /* "HDMI-A-1" */
    const char *driver;   /* "drm", "fbdev" or "headless" */
    char detail[96];      /* for people: "/dev/dri/card0, i915, atomic" */
    int width, height;    /* upright, as all boxes here are. Fixed: a new mode or rotation is a new output */
    int rotation;         /* degrees clockwise from upright to the device */
    int64_t missed_flips; /* frames that were dropped, or whose flip was never reported */
    int refresh_mhz;
    const struct format *format;
    void *user; /* the listener's */
};

/* A buffer being painted. */
struct scanout {
    int index;  /* below OUTPUT_MAX_BUFFERS */
    bool stale; /* it no longer holds the frame last painted into it, so paint all of it */
    uint8_t *memory;
    int pitch; /* bytes */
    const struct format *format;
    int width, height; /* of the memory, so not upright */
    int rotation;
    int dimming; /* from 0, which is none, to SCANOUT_BLACK */
    enum isa isa;
};

#define SCANOUT_BLACK 256
#define SCANOUT_MAX_BLOCK 64

/* Callbacks come from the loop, never from inside a call declared here, except `removed` in outputs_destroy.
 */
struct output_listener {
    void (*added)(void *data, struct output *output);
    /* An output is never removed between output_acquire and output_present. */
    void (*removed)(void *data, struct output *output);
    /* The frame last presented is on the display, or was given up; output_acquire may succeed again. */
    void (*shown)(void *data, struct output *output);
    /* What was presented is lost: present a frame although nothing changed. */
    void (*repaint)(void *data, struct output *output);
};

struct outputs;

/*
 * `settings` and `problems` must outlive the outputs. Logs what fails. -EINVAL means that the settings are
 * malformed. Having no display is no error. Outputs that exist already are in outputs_list on return, without
 * an `added`.
 */
int outputs_create(struct loop *loop, const struct settings *settings, struct problems *problems,
                   const struct output_listener *listener, void *data, struct outputs **outputs);
void outputs_destroy(struct outputs *outputs);
struct list *outputs_list(struct outputs *outputs);

/* After the settings have changed. Outputs that are affected leave and come back. */
void outputs_reconfigure(struct outputs *outputs);

/*
 * Both hold for outputs that come later, too. Brightness is from 0 to 1. They start on and at 1, but a
 * backlight keeps its level until the brightness is set. Nothing lights up before the first frame.
 */
void outputs_set_power(struct outputs *outputs, bool on);
void outputs_set_brightness(struct outputs *outputs, double brightness);
bool outputs_power(const struct outputs *outputs);
/* As it is under the ceiling. */
double outputs_brightness(const struct outputs *outputs);
/* As it was set, or negative if it wasn't. */
double outputs_chosen_brightness(const struct outputs *outputs);

/* Keeps the brightness down for a while. With 1, each display is again as it was or has been set to be. */
void outputs_set_ceiling(struct outputs *outputs, double ceiling);
/*
 * The levels that backlights go back to if no brightness is set. The next daemon has to be told them, since
 * it may find the backlights still lowered.
 */
const struct backlight_levels *outputs_found_backlights(const struct outputs *outputs);
void outputs_recall_backlights(struct outputs *outputs, const struct backlight_levels *levels);

/*
 * False while the power is off, a frame is in flight or the outputs are about to change. `shown` or `repaint`
 * says when to try again. After true, output_present must follow.
 */
bool output_acquire(struct output *output, struct scanout *scanout);
/* `damage` covers, in pixels, all that differs from the frame presented before. */
void output_present(struct output *output, const struct box *damage, int damage_count);

/*
 * Stores a block of at most 64x64 opaque pixels at `box`, which lies within the output. The alpha byte is
 * ignored. It rotates, dims and converts them. It never reads the buffer, which may be uncached. Several
 * threads may write different boxes.
 */
void scanout_write(const struct scanout *scanout, struct box box, const uint32_t *pixels, int stride);

/* Where an upright box lies in the memory. */
struct box scanout_place(const struct scanout *scanout, struct box box);
