/* The kernel's backlight class. Errors are negative errnos. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct backlight {
    const char *class_folder;
    char name[NAME_MAX + 1];
    long levels; /* the highest */
};

#define BACKLIGHT_MAX_LEVELS 16

/* The brightness that each backlight had before it was lowered. A checkpoint holds this as it is. */
struct backlight_levels {
    struct backlight_level {
        char name[56]; /* its beginning; empty in those after the last */
        double brightness;
    } of[BACKLIGHT_MAX_LEVELS];
};

/*
 * Finds the backlight of the output with this name. `choice` is a backlight's name, "none", or empty to work
 * it out. On failure the name is empty, unless one was chosen.
 */
int backlight_find(struct backlight *backlight, const char *class_folder, const char *output,
                   const char *choice);

/* Some can only be switched on and off. */
bool backlight_dims(const struct backlight *backlight);
/* Of one that dims: from 0 to 1, or negative if it can't be read. */
double backlight_brightness(const struct backlight *backlight);
/* Its entry, or a new one with a negative brightness. NULL if there is no room. */
struct backlight_level *backlight_level_in(struct backlight_levels *levels,
                                           const struct backlight *backlight);
/* From 0 to 1. Only 0 gives level 0, which is often dark. */
int backlight_set_brightness(const struct backlight *backlight, double brightness);
/* The level is kept. */
int backlight_set_power(const struct backlight *backlight, bool on);
