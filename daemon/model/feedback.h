/*
 * What the daemon shows of input by itself. Layers are named by their age. It belongs to the loop's thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FEEDBACK_MAX_PRESSED 16

struct feedback {
    uint64_t pressed[FEEDBACK_MAX_PRESSED];
    int pressed_count;
    uint64_t focus; /* the layer with the ring, or 0 */
    bool cursor;
    int cursor_x, cursor_y; /* the screen pixel at its tip */
};
