/* The pointer and the fingers on the screen. It turns any device's reports into events in screen pixels. */
#pragma once

#include <stdint.h>

#include "input/input.h"

#define SEAT_MAX_FINGERS 32
#define SEAT_BUTTONS 8

/* One device, as the seat knows it. The loop's thread. */
struct source {
    struct seat *seat;
    uint32_t id;
    const char *name;
    const char *output; /* the one it is tied to, or "" */
    bool on_panel;
    struct input_matrix matrix;

    unsigned buttons; /* those it holds, with BTN_LEFT in the lowest bit */
    bool placed;      /* it has given the pointer an absolute position, which is `raw` */
    struct input_point raw;
};

/* The loop's thread. */
struct seat {
    void (*deliver)(void *data, const struct input_event *event);
    void *data;
    struct input_screen screen;
    struct input_point pointer; /* in fractions, so that it keeps its place when the screen changes size */
    int holders[SEAT_BUTTONS];
    struct seat_finger {
        const struct source *source; /* NULL while the number is free */
        int slot;
        struct input_point raw, at;
    } fingers[SEAT_MAX_FINGERS];
};

void seat_init(struct seat *seat, void (*deliver)(void *data, const struct input_event *event), void *data);

/* Adds the device's name and id. */
void source_deliver(const struct source *source, struct input_event event);

/* dx and dy are upright pixels. A report that moves nothing gives no event. */
void source_move_by(struct source *source, double dx, double dy);
void source_move_to(struct source *source, struct input_point raw);
/* `code` is evdev's. Buttons that no mouse has are ignored. */
void source_button(struct source *source, uint32_t code, bool down);
void source_scroll(struct source *source, double dx, double dy);

/* A slot's first report is its press. Fingers beyond SEAT_MAX_FINGERS are ignored. */
void source_touch(struct source *source, int slot, struct input_point raw);
void source_lift(struct source *source, int slot, bool cancelled);

/* Cancels the fingers and buttons that it holds. */
void source_leave(struct source *source);
