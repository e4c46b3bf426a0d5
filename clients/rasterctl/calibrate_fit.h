/* The affine map that best takes a touch screen's raw positions to the targets that were touched. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fit_point {
    double x, y;
};

struct fit_sample {
    struct fit_point raw, target;
};

/* The target's x is x[0] * raw.x + x[1] * raw.y + x[2], and its y likewise. */
struct fit {
    double x[3], y[3];
};

/* By least squares. False if the raw positions lie on or near one line, and so decide nothing. */
bool fit_solve(const struct fit_sample *samples, size_t count, struct fit *fit);

/* The square of the greatest distance from a target to where the fit puts its touch. */
double fit_worst_miss_squared(const struct fit *fit, const struct fit_sample *samples, size_t count);
