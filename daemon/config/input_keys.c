#include "config/input_keys.h"

#include <string.h>
#include <strings.h>

#include "base/util.h"
#include "config/values.h"

static struct keymap_settings *keymap_of(struct key_target target)
{
    return target.device ? &target.device->keymap : &target.settings->keymap;
}

int key_set_keyboard_layout(struct key_target target, const char *value, struct refusal *refusal)
{
    struct keymap_settings *keymap = keymap_of(target);
    return value_copy(keymap->layout, sizeof keymap->layout, value, refusal);
}

int key_set_keyboard_variant(struct key_target target, const char *value, struct refusal *refusal)
{
    struct keymap_settings *keymap = keymap_of(target);
    return value_copy(keymap->variant, sizeof keymap->variant, value, refusal);
}

int key_set_keyboard_options(struct key_target target, const char *value, struct refusal *refusal)
{
    struct keymap_settings *keymap = keymap_of(target);
    return value_copy(keymap->options, sizeof keymap->options, value, refusal);
}

static bool parse_duration(const char *text, int64_t low, int64_t high, int64_t *ns)
{
    int64_t duration;
    if (!value_read_duration(&text, &duration) || *text || duration < low || duration > high)
        return false;
    *ns = duration;
    return true;
}

int key_set_repeat_delay(struct key_target target, const char *value, struct refusal *refusal)
{
    if (!parse_duration(value, 50 * NS_PER_MS, 10 * NS_PER_S, &target.settings->repeat_delay_ns))
        return value_refuse(refusal, "a time from 50ms to 10s", value, NULL);
    return 0;
}

int key_set_repeat_rate(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int rate = 0;
    if (!(value_read_word(&text, "off") || value_read_number(&text, 0, 100, &rate)) || *text)
        return value_refuse(refusal, "off or a number up to 100", value, WORDS("off"));
    target.settings->repeat_rate = rate;
    return 0;
}

int key_set_cursor(struct key_target target, const char *value, struct refusal *refusal)
{
    int index = value_choose(value, WORDS("auto", "off"), refusal);
    if (index < 0)
        return index;
    target.settings->no_cursor = index == 1;
    return 0;
}

int key_set_calibration_dir(struct key_target target, const char *value, struct refusal *refusal)
{
    return value_copy(target.settings->calibration_dir, SETTINGS_PATH_SIZE, value, refusal);
}

static int set_switch(enum setting_switch *setting, const char *value, struct refusal *refusal)
{
    int on = value_switch(value, refusal);
    if (on < 0)
        return on;
    *setting = on ? SETTING_ON : SETTING_OFF;
    return 0;
}

static int set_switch_or_auto(enum setting_switch *setting, const char *value, struct refusal *refusal)
{
    if (strcasecmp(value, "auto") == 0)
        *setting = SETTING_UNSET;
    else if (set_switch(setting, value, refusal) < 0)
        return value_refuse(refusal, "auto, on or off", value, WORDS("auto"));
    return 0;
}

int key_set_device_enable(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch(&target.device->enable, value, refusal);
}

int key_set_device_grab(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch_or_auto(&target.device->grab, value, refusal);
}

int key_set_device_output(struct key_target target, const char *value, struct refusal *refusal)
{
    if (strpbrk(value, " \t/"))
        return value_refuse(refusal, "auto or an output's name, as in HDMI-A-1", value, NULL);
    if (strcasecmp(value, "auto") != 0)
        return value_copy(target.device->output, sizeof target.device->output, value, refusal);
    target.device->output[0] = '\0';
    return 0;
}

int key_set_device_scanner(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch_or_auto(&target.device->scanner, value, refusal);
}

int key_set_device_scan_gap(struct key_target target, const char *value, struct refusal *refusal)
{
    if (!parse_duration(value, NS_PER_MS, 2 * NS_PER_S, &target.device->scan_gap_ns))
        return value_refuse(refusal, "a time from 1ms to 2s", value, NULL);
    return 0;
}

int key_set_device_reverse(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch(&target.device->reverse, value, refusal);
}

static int set_idle_time(int64_t *ns, const char *value, struct refusal *refusal)
{
    if (strcasecmp(value, "never") == 0 || strcasecmp(value, "off") == 0)
        *ns = 0;
    else if (!parse_duration(value, 0, INT64_MAX, ns))
        return value_refuse(refusal, "never or a time of at most a year, as in 90s, 10m or 2h", value,
                            WORDS("never"));
    return 0;
}

int key_set_idle_quiet(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_idle_time(&target.settings->idle_quiet_ns, value, refusal);
}

int key_set_idle_readable(struct key_target target, const char *value, struct refusal *refusal)
{
    int on = value_switch(value, refusal);
    if (on < 0)
        return on;
    target.settings->idle_readable = on;
    return 0;
}

int key_set_idle_dim(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_idle_time(&target.settings->idle_dim_ns, value, refusal);
}

int key_set_idle_off(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_idle_time(&target.settings->idle_off_ns, value, refusal);
}

int key_set_idle_brightness(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int percent;
    bool valid = value_read_number(&text, 0, 100, &percent);
    value_read_word(&text, "%");
    if (!valid || *text)
        return value_refuse(refusal, "a whole percentage from 0 to 100", value, NULL);
    target.settings->idle_brightness = percent / 100.0;
    return 0;
}
