/* The way of an absolute position: raw, through the calibration onto the panel, and upright onto the screen.
 */
#pragma once

#include "input/input.h"

#define MATRIX_IDENTITY ((struct input_matrix){.xx = 1, .yy = 1})

/* Whether it is finite and can be inverted. */
bool matrix_usable(const struct input_matrix *matrix);
struct input_point matrix_apply(const struct input_matrix *matrix, struct input_point raw);

/*
 * What a device covers: the output of that name, or with "" the likeliest. `on_panel` says that the device is
 * part of a display, as a touch screen is. False if the named output is not there.
 */
bool mapping_choose(const struct input_screen *screen, const char *output, bool on_panel,
                    struct input_view *view);

/* Gives screen pixels, which lie outside the screen where the panel shows none of it. */
struct input_point mapping_to_screen(const struct input_screen *screen, const struct input_view *view,
                                     struct input_point panel);
struct input_point mapping_to_panel(const struct input_screen *screen, const struct input_view *view,
                                    struct input_point pixel);
/* The screen's pixels that the view shows. It may be empty. */
struct box mapping_area(const struct input_screen *screen, const struct input_view *view);
