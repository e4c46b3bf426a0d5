/* The pointer and the fingers on the screen. It turns any device's reports into events in screen pixels. */
#pragma once

#include <stdint.h>

#include "input/input.h"

#define SEAT_MAX_FINGERS 32

/* Fractions of the screen, so that it keeps its place when the screen changes size. */
struct seat_point {
    double x, y;
};

/* The loop's thread. */
struct seat {
    void (*deliver)(void *data, const struct input_event *event);
    void *data;
    int width, height;
    struct seat_point pointer;
    struct seat_finger {
        bool down;
        struct seat_point at;
    } fingers[SEAT_MAX_FINGERS];
};

void seat_init(struct seat *seat, void (*deliver)(void *data, const struct input_event *event), void *data);

/* dx and dy are pixels. */
void seat_move_by(struct seat *seat, double dx, double dy);
void seat_move_to(struct seat *seat, struct seat_point to);
/* `code` is evdev's. Buttons that no mouse has are ignored. */
void seat_button(struct seat *seat, uint32_t code, bool down);
void seat_scroll(struct seat *seat, double dx, double dy);

/* A finger's first report is its press. Fingers beyond SEAT_MAX_FINGERS are ignored. */
void seat_touch(struct seat *seat, int finger, struct seat_point at);
void seat_lift(struct seat *seat, int finger, bool cancelled);
