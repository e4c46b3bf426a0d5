/* What the configuration file and the command line choose. A plain value: copy it by assignment. */
#pragma once

#include <stdbool.h>

#define SETTINGS_MAX_OUTPUTS 16
#define SETTINGS_PATH_SIZE 256

/* For one output, by name. Zero means that the choice is ours. */
struct output_settings {
    char name[32]; /* "HDMI-A-1" or "fb0", in any letter case */
    bool disabled;
    bool forced;    /* driven although it reads as disconnected */
    bool preferred; /* the monitor's preferred mode, even if that is above 1080p */
    int mode_width, mode_height, mode_mhz;
    bool has_rotation;
    int rotation; /* in place of the screen's */
    bool has_position;
    int x, y;           /* on the screen, when outputs are side by side */
    char format[16];    /* the name of a pixel format, in place of what the device reports */
    char backlight[64]; /* a name in /sys/class/backlight, or "none" */
};

struct settings {
    char output[SETTINGS_PATH_SIZE]; /* as for --output */
    char socket[SETTINGS_PATH_SIZE];
    char state_dir[SETTINGS_PATH_SIZE]; /* empty to keep no state */
    int threads;
    int isa; /* an enum isa that this processor supports */

    int width, height; /* of the screen; 0 to follow the outputs */
    int rotation;      /* 0, 90, 180 or 270, clockwise, on top of a panel's own orientation */
    bool side_by_side; /* else mirrored */
    bool legacy_kms;
    int output_count;
    struct output_settings outputs[SETTINGS_MAX_OUTPUTS];
};

/* Never NULL: an output that isn't named has all zeros. */
const struct output_settings *settings_for_output(const struct settings *settings, const char *name);

bool settings_headless(const struct settings *settings);
