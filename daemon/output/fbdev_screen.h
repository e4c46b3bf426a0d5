/*
 * The kernel's side of a framebuffer. Frames are painted into a shadow in plain memory and copied from there,
 * so only the thread that shows them ever waits for the device or touches its memory.
 */
#pragma once

#include <linux/fb.h>

#include "output/display.h"

struct fbdev_damage {
    int count;
    struct box boxes[DISPLAY_MAX_DAMAGE];
};

struct fbdev_screen {
    /* Fixed once it is mapped. */
    int fd, shadow_fd;
    struct fb_fix_screeninfo fixed;
    struct format format;
    int width, height;
    size_t pitch, shadow_pitch;
    uint8_t *mapping, *shadow;
    size_t mapping_size;

    /* Of the thread that shows frames. */
    struct fb_var_screeninfo mode;
    bool pans, waits;
    struct fbdev_damage hidden_lacks; /* what the page that isn't shown has missed */
};

/* Changes nothing on the device. Whatever the result, call fbdev_screen_close in the end. */
int fbdev_screen_open(struct fbdev_screen *screen, const char *path);
/* False if we can't draw in the format that the device reports. */
bool fbdev_screen_format(const struct fbdev_screen *screen, struct format *format);
/* -ERANGE if rows of this format don't fit the device's memory. */
int fbdev_screen_map(struct fbdev_screen *screen, const struct format *format);
void fbdev_screen_close(struct fbdev_screen *screen);
int fbdev_screen_refresh_mhz(const struct fbdev_screen *screen);

/*
 * Blocks until the shadow's picture is shown. Without boxes it copies all, loads the palette and turns the
 * display on. -ENODEV if the device has gone, and -ESTALE if someone has changed its mode.
 */
int fbdev_screen_show(struct fbdev_screen *screen, const struct fbdev_damage *damage);
int fbdev_screen_blank(const struct fbdev_screen *screen);
