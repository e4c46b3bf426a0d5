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
#include "pixel/isa.h"

#define OUTPUT_MAX_BUFFERS 2
#define OUTPUT_MAX_SIDE 16384

struct output_backend;

struct output {
    struct list link; /* in outputs_list */
    const struct output_backend *backend;
    char name[32];      /* "HDMI-A-1" */
    const char *driver; /* "drm" or "headless" */
    char detail[96];    /* for people: "/dev/dri/card0, i915, atomic" */
    int width, height;  /* fixed: a new mode is a new output */
    int refresh_mhz;
    void *user; /* the listener's */
};

/* A buffer being painted. */
struct scanout {
    int index;  /* below OUTPUT_MAX_BUFFERS */
    bool stale; /* it no longer holds the frame last painted into it, so paint all of it */
    uint8_t *memory;
    int pitch; /* bytes */
    enum isa isa;
};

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
 * `choice` is the argument of --output. Logs what fails. -EINVAL means that `choice` is malformed. Having no
 * display is no error. Outputs that exist already are in outputs_list on return, without an `added`.
 */
int outputs_create(struct loop *loop, const char *choice, enum isa isa,
                   const struct output_listener *listener, void *data, struct outputs **outputs);
void outputs_destroy(struct outputs *outputs);
struct list *outputs_list(struct outputs *outputs);

/* False while a frame is in flight. */
bool output_acquire(struct output *output, struct scanout *scanout);
/* `damage` covers, in pixels, all that differs from the frame presented before. */
void output_present(struct output *output, const struct box *damage, int damage_count);

/*
 * Stores a block of at most 64x64 opaque pixels at `box`, which lies within the output. The alpha byte is
 * ignored. It never reads the buffer, which may be uncached. Several threads may write different boxes.
 */
void scanout_write(const struct scanout *scanout, struct box box, const uint32_t *pixels, int stride);
