/* What the configuration file and the command line choose. A plain value: copy it by assignment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SETTINGS_MAX_OUTPUTS 16
#define SETTINGS_MAX_DEVICES 16
#define SETTINGS_PATH_SIZE 256
#define SETTINGS_VNC_FOLDER "/run/rasterd-vnc"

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

enum setting_switch { SETTING_UNSET, SETTING_OFF, SETTING_ON };

/* In xkbcommon's terms. What is empty is left to it. */
struct keymap_settings {
    char layout[64], variant[64], options[128];
};

/* For the input devices that match. Zero means that the choice is ours. */
struct device_settings {
    char match[128]; /* a name, a port or VENDOR:PRODUCT, in any letter case */
    struct keymap_settings keymap;
    char output[32]; /* the one that it covers */
    enum setting_switch enable, grab, scanner, reverse;
    int64_t scan_gap_ns;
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

    struct keymap_settings keymap;
    int64_t repeat_delay_ns;
    int repeat_rate; /* a second; 0 for no repeat */
    bool no_cursor;
    char calibration_dir[SETTINGS_PATH_SIZE];
    int device_count;
    struct device_settings devices[SETTINGS_MAX_DEVICES];

    bool idle_readable;                              /* input on a dimmed screen acts, as well as waking it */
    int64_t idle_quiet_ns, idle_dim_ns, idle_off_ns; /* since the last input; 0 for never */
    double idle_brightness;                          /* while dimmed, from 0 to 1 */

    bool vnc, vnc_input;
    char vnc_socket[SETTINGS_PATH_SIZE];
};

/* Never NULL: an output that isn't named has all zeros. */
const struct output_settings *settings_for_output(const struct settings *settings, const char *name);

bool settings_headless(const struct settings *settings);

/* Takes what `above` sets. A variant belongs to its layout, so a new layout drops the old variant. */
void keymap_settings_lay_over(struct keymap_settings *below, const struct keymap_settings *above);
