/* Scales rows of R, G, B, A bytes as they are decoded, and holds only the few rows that are under way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Along one axis: makes `count` pixels of those from `start` to `start + length`, of `available`. */
struct span {
    double start, length;
    int available, count;
};

/* The pixel made for column x and row y goes to `origin + x * across + y * down`. */
struct destination {
    uint8_t *origin;
    ptrdiff_t across, down;
};

/* Catmull-Rom where it reduces and linear where it enlarges, as in the daemon. */
struct scaler *scaler_create(const char *subject, struct span x, struct span y, bool nearest,
                             struct destination destination);
void scaler_destroy(struct scaler *scaler);

/* Takes every row in turn. */
void scaler_add(struct scaler *scaler, const uint8_t *row);
