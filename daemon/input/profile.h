/* What a device is, judged by the events that it can send, and which settings are meant for it. */
#pragma once

#include <stddef.h>

#include "base/settings.h"

struct libevdev;

enum profile_pointing {
    POINTING_NONE,
    POINTING_MOUSE,
    POINTING_TOUCHPAD,
    POINTING_TABLET, /* a pen, or a mouse with absolute positions */
    POINTING_TOUCH,
};

/* A plain value. The strings are UTF-8 without control characters. */
struct profile {
    char name[128];
    char port[128]; /* where it is plugged in, or "" */
    char id[16];    /* "05e0:1200" */
    enum profile_pointing pointing;
    bool on_panel;
    bool keys;
    bool types;  /* it has the digits, so it may be a keyboard or a scanner */
    bool system; /* it is only a power button or the like, which the system must go on hearing */
    bool knob;
    unsigned knob_type, knob_code; /* evdev's */
};

void profile_read(struct profile *profile, const struct libevdev *evdev);
/* A device names itself, with any bytes it likes, and often pads the name with spaces. */
void profile_copy_printable(char *to, size_t size, const char *from);
bool profile_absolute(const struct profile *profile);
/* As in "keyboard,mouse". Empty for a device that is of no use. */
void profile_kinds(const struct profile *profile, char *text, size_t size);

/* Whether the code is a key's, and not that of a pointer's button or tool. */
bool profile_is_key(unsigned code);
/* The mouse button that a pen's button stands for. Other codes stay as they are. */
unsigned profile_pen_button(unsigned code);

bool profile_matches(const struct profile *profile, const char *match);
/* The sections that match, laid over each other in their order. */
struct device_settings profile_settings(const struct profile *profile, const struct settings *settings);
