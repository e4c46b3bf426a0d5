#include "output/display_light.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "output/backlight.h"

/* 0 or a negative errno. Having no backlight is no problem, unless the settings name one. */
static int report(const struct display *display, const char *backlight, int result)
{
    struct problems *problems = display->outputs->problems;
    char subject[64];
    snprintf(subject, sizeof subject, "backlight of %s", display->output.name);
    if (result == 0 || !*backlight)
        problem_clear(problems, subject);
    else if (result == -ENOENT)
        problem_set(problems, subject, PROBLEM_WARNING, "Name one of those in /sys/class/backlight, or none.",
                    "there is no backlight called %s", backlight);
    else
        problem_set(problems, subject, PROBLEM_WARNING,
                    "Let rasterd's user write to brightness and bl_power in /sys/class/backlight.",
                    "cannot control %s: %s", backlight, strerror(-result));
    return result;
}

/* Looked up on each use, since a backlight's driver may load after the display's. */
static bool find_backlight(const struct display *display, struct backlight *backlight)
{
    const struct outputs *outputs = display->outputs;
    const char *name = display->output.name;
    const char *choice = settings_for_output(outputs->settings, name)->backlight;
    int result = backlight_find(backlight, outputs->backlight_class, name, choice);
    if (result < 0)
        report(display, backlight->name, result);
    return result == 0;
}

static void switch_backlight(const struct display *display, bool on)
{
    struct backlight backlight;
    if (!find_backlight(display, &backlight))
        return;
    int result = backlight_set_power(&backlight, on);
    if (result < 0)
        report(display, backlight.name, result);
}

static bool find_dimmer(const struct display *display, struct backlight *backlight)
{
    return find_backlight(display, backlight) && backlight_dims(backlight);
}

/* It is read the first time, or when asked to. Negative if it is not known. */
static double found_level(struct outputs *outputs, const struct backlight *backlight, bool afresh)
{
    struct backlight_level *level = backlight_level_in(&outputs->found_levels, backlight);
    if (level && (afresh || level->brightness < 0))
        level->brightness = backlight_brightness(backlight);
    return level ? level->brightness : -1;
}

static bool dim_backlight(const struct display *display, double ceiling)
{
    struct outputs *outputs = display->outputs;
    struct backlight backlight;
    if (!find_dimmer(display, &backlight))
        return false;
    double level = outputs->brightness_set ? outputs->brightness : found_level(outputs, &backlight, false);
    return level >= 0 &&
           report(display, backlight.name, backlight_set_brightness(&backlight, fmin(level, ceiling))) == 0;
}

static void apply_brightness(struct display *display)
{
    const struct outputs *outputs = display->outputs;
    int dimming = 0;
    if ((outputs->brightness_set || outputs->ceiling < 1 || *outputs->found_levels.of[0].name) &&
        !dim_backlight(display, outputs->ceiling))
        dimming = (int)lround((1 - outputs_brightness(outputs)) * SCANOUT_BLACK);
    if (dimming == display->dimming)
        return;
    display->dimming = dimming;
    memset(display->painted, 0, sizeof display->painted);
    display->behind = true;
    timer_start(&display->recovery, 0);
}

static void turn_off(struct display *display)
{
    const struct output_backend *backend = display->output.backend;
    display->light = LIGHT_OFF;
    display->behind = true;
    timer_stop(&display->recovery);
    switch_backlight(display, false);
    if (!backend->power_off || backend->power_off(display) < 0)
        display_commit_black(display);
}

void light_update(struct display *display)
{
    if (!display->outputs->power) {
        if (display->light != LIGHT_OFF)
            turn_off(display);
        return;
    }
    if (display->light == LIGHT_OFF)
        display->light = LIGHT_UNKNOWN;
    if (display->light_changed) {
        display->light_changed = false;
        apply_brightness(display);
    }
}

void light_frame_shown(struct display *display)
{
    if (display->light != LIGHT_UNKNOWN || !display->outputs->power)
        return;
    display->light = LIGHT_ON;
    switch_backlight(display, true);
}

/* A display that is busy with a frame catches up when that ends. */
static void light_expired(struct timer *timer)
{
    struct display *display = container_of(timer, struct display, light_timer);
    if (display->state == FRAME_NONE)
        light_update(display);
}

void light_init(struct display *display)
{
    display->light_changed = true;
    timer_init(&display->light_timer, display->outputs->loop, light_expired);
    timer_start(&display->light_timer, 0);
}

void light_finish(struct display *display)
{
    timer_stop(&display->light_timer);
    if (display->outputs->ceiling < 1)
        dim_backlight(display, 1);
    report(display, "", 0);
}

void outputs_set_power(struct outputs *outputs, bool on)
{
    bool changed = on != outputs->power;
    outputs->power = on;
    struct display *display;
    list_each (display, &outputs->list, output.link) {
        timer_start(&display->light_timer, 0);
        if (on && changed)
            timer_start(&display->recovery, 0);
    }
}

static void change_light(struct outputs *outputs)
{
    struct display *display;
    list_each (display, &outputs->list, output.link) {
        display->light_changed = true;
        timer_start(&display->light_timer, 0);
    }
}

void outputs_set_brightness(struct outputs *outputs, double brightness)
{
    outputs->brightness = fmin(fmax(brightness, 0), 1);
    outputs->brightness_set = true;
    change_light(outputs);
}

/* Another program may have changed it since the last time. But one that we have yet to raise tells nothing.
 */
static void note_backlights(struct outputs *outputs)
{
    const struct display *display;
    list_each (display, &outputs->list, output.link) {
        struct backlight backlight;
        if (find_dimmer(display, &backlight))
            found_level(outputs, &backlight, !display->light_changed);
    }
}

void outputs_set_ceiling(struct outputs *outputs, double ceiling)
{
    if (ceiling == outputs->ceiling)
        return;
    if (outputs->ceiling == 1 && !outputs->brightness_set)
        note_backlights(outputs);
    outputs->ceiling = ceiling;
    change_light(outputs);
}

const struct backlight_levels *outputs_found_backlights(const struct outputs *outputs)
{
    return &outputs->found_levels;
}

void outputs_recall_backlights(struct outputs *outputs, const struct backlight_levels *levels)
{
    outputs->found_levels = *levels;
    change_light(outputs);
}

bool outputs_power(const struct outputs *outputs)
{
    return outputs->power;
}

double outputs_brightness(const struct outputs *outputs)
{
    return fmin(outputs->brightness, outputs->ceiling);
}

double outputs_chosen_brightness(const struct outputs *outputs)
{
    return outputs->brightness_set ? outputs->brightness : -1;
}
