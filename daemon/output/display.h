/*
 * What a backend builds on: an output with its buffers and the life of a frame. The backend only commits a
 * buffer and says when it has flipped; retries, time-outs and pacing are the same for all and happen here.
 */
#pragma once

#include "output/output.h"

/* The loop's thread. */
struct outputs {
    struct loop *loop;
    const struct settings *settings;
    struct problems *problems;
    enum isa isa;
    const struct output_listener *listener; /* NULL until outputs_create returns */
    void *data;
    struct list list;    /* of struct output */
    struct list devices; /* of struct output_device */
};

/* A card or the like, which owns its displays. The loop's thread. */
struct output_device {
    struct list link;
    /* Removes its displays, unlinks it and frees it. */
    void (*destroy)(struct output_device *device);
};

struct display;

struct output_backend {
    /*
     * Starts showing a buffer. Without `damage`, all of it is new. After returning 0, or just before, the
     * backend calls display_flipped. -EBUSY asks to be called again soon; other errors drop the frame.
     */
    int (*commit)(struct display *display, int buffer, const struct box *damage, int damage_count);
};

enum frame_state {
    FRAME_NONE,
    FRAME_REFUSED,  /* the device was busy; the timer commits again */
    FRAME_FLIPPING, /* committed; the timer stops waiting for the flip */
    FRAME_ENDING,   /* flipped or dropped; the timer tells the listener */
};

/* The loop's thread. */
struct display {
    /* Filled in by the backend before display_add. */
    struct output output;
    uint8_t *memory[OUTPUT_MAX_BUFFERS];
    int pitch[OUTPUT_MAX_BUFFERS];

    struct outputs *outputs;
    enum frame_state state;
    int back; /* the buffer to paint next */
    bool painted[OUTPUT_MAX_BUFFERS];
    bool behind; /* it lacks the frame before, so damage would not be enough */
    int64_t deadline, next_tick;
    int trouble; /* the errno last logged, or 0 while frames arrive */
    struct timer timer, recovery;
};

void display_add(struct display *display, struct outputs *outputs);
void display_remove(struct display *display);

/* Unless the device waited for a vertical blank, the frame is held to the refresh rate. */
void display_flipped(struct display *display, bool at_vblank);

/* Nanoseconds from one refresh to the next. */
int64_t display_period(const struct display *display);
