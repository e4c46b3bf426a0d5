#include "input/profile.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/util.h"
#include "input/kernel.h"
#include "protocol/utf8.h"

void profile_copy_printable(char *to, size_t size, const char *from)
{
    size_t length = 0;
    from = from ? from + strspn(from, " ") : "";
    while (*from) {
        uint32_t character;
        size_t bytes = utf8_decode(from, strlen(from), &character);
        if (length + bytes >= size)
            break;
        if (character == UTF8_INVALID || utf8_is_control(character))
            to[length++] = '?';
        else
            length += utf8_encode(character, to + length);
        from += bytes;
    }
    while (length && to[length - 1] == ' ')
        length--;
    to[length] = '\0';
}

bool profile_is_key(unsigned code)
{
    return code > KEY_RESERVED && code < KEY_CNT && (code < BTN_MOUSE || code >= BTN_JOYSTICK) &&
           (code < BTN_DIGI || code >= KEY_OK);
}

unsigned profile_pen_button(unsigned code)
{
    if (code == BTN_STYLUS)
        return BTN_RIGHT;
    return code == BTN_STYLUS2 ? BTN_MIDDLE : code;
}

static bool has_key(const struct libevdev *evdev, unsigned code)
{
    return libevdev_has_event_code(evdev, EV_KEY, code);
}

static bool has_axis(const struct libevdev *evdev, unsigned code)
{
    return libevdev_get_abs_maximum(evdev, code) > libevdev_get_abs_minimum(evdev, code);
}

static enum profile_pointing pointing_of(const struct libevdev *evdev)
{
    if (libevdev_has_property(evdev, INPUT_PROP_ACCELEROMETER))
        return POINTING_NONE;
    bool direct = libevdev_has_property(evdev, INPUT_PROP_DIRECT);
    bool single = has_axis(evdev, ABS_X) && has_axis(evdev, ABS_Y);
    /* A device that claims every axis there is also has the one before the slot's. */
    bool multi = has_axis(evdev, ABS_MT_POSITION_X) && has_axis(evdev, ABS_MT_POSITION_Y) &&
                 !libevdev_has_event_code(evdev, EV_ABS, ABS_MT_SLOT - 1);
    if (single && !multi && has_key(evdev, BTN_TOOL_PEN))
        return POINTING_TABLET;
    if (single && !direct && has_key(evdev, BTN_TOOL_FINGER))
        return POINTING_TOUCHPAD;
    if (single && !direct && !multi && has_key(evdev, BTN_LEFT))
        return POINTING_TABLET;
    if (multi || (single && (has_key(evdev, BTN_TOUCH) || has_key(evdev, BTN_LEFT))))
        return POINTING_TOUCH;
    bool moves =
        libevdev_has_event_code(evdev, EV_REL, REL_X) && libevdev_has_event_code(evdev, EV_REL, REL_Y);
    return moves ? POINTING_MOUSE : POINTING_NONE;
}

static void find_knob(struct profile *profile, const struct libevdev *evdev)
{
    static const unsigned relative[] = {REL_DIAL, REL_WHEEL, REL_X, REL_Y, REL_Z, REL_HWHEEL, REL_MISC};
    for (size_t i = 0; i < ARRAY_LENGTH(relative); i++) {
        if (libevdev_has_event_code(evdev, EV_REL, relative[i])) {
            profile->knob = true;
            profile->knob_type = EV_REL;
            profile->knob_code = relative[i];
            return;
        }
    }
    /* More than one absolute axis is a joystick or a sensor. */
    int axes = 0;
    for (unsigned code = 0; code < ABS_CNT; code++) {
        if (has_axis(evdev, code)) {
            axes++;
            profile->knob_code = code;
        }
    }
    profile->knob = axes == 1 && profile->knob_code <= ABS_WHEEL;
    profile->knob_type = EV_ABS;
}

/* The keys that a console acts on are those of a PC's keyboard, without its volume and power keys. */
static bool has_console_keys(const struct libevdev *evdev)
{
    for (unsigned code = KEY_ESC; code <= KEY_DELETE; code++)
        if (has_key(evdev, code))
            return true;
    return false;
}

static bool has_system_controls(const struct libevdev *evdev)
{
    static const unsigned keys[] = {KEY_POWER,   KEY_POWER2, KEY_SLEEP, KEY_SUSPEND,
                                    KEY_RESTART, KEY_WAKEUP, KEY_RFKILL};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if (has_key(evdev, keys[i]))
            return true;
    return libevdev_has_event_type(evdev, EV_SW);
}

void profile_read(struct profile *profile, const struct libevdev *evdev)
{
    *profile = (struct profile){.pointing = pointing_of(evdev)};
    profile_copy_printable(profile->name, sizeof profile->name, libevdev_get_name(evdev));
    profile_copy_printable(profile->port, sizeof profile->port, libevdev_get_phys(evdev));
    if (!*profile->name)
        snprintf(profile->name, sizeof profile->name, "unnamed");
    snprintf(profile->id, sizeof profile->id, "%04x:%04x", libevdev_get_id_vendor(evdev) & 0xffff,
             libevdev_get_id_product(evdev) & 0xffff);

    profile->on_panel =
        profile->pointing == POINTING_TOUCH || libevdev_has_property(evdev, INPUT_PROP_DIRECT);
    for (unsigned code = 0; code < KEY_CNT; code++)
        profile->keys |= profile_is_key(code) && has_key(evdev, code);
    profile->types = has_key(evdev, KEY_1) || has_key(evdev, KEY_KP1) || has_key(evdev, KEY_A);
    if (!profile->pointing)
        find_knob(profile, evdev);
    /* Without a pointer to go with them, a mouse's buttons are keys. */
    profile->keys |= !profile->pointing && has_key(evdev, BTN_LEFT);
    profile->system = !profile->pointing && has_system_controls(evdev) && !has_console_keys(evdev);
}

bool profile_absolute(const struct profile *profile)
{
    return profile->pointing == POINTING_TOUCH || profile->pointing == POINTING_TABLET;
}

void profile_kinds(const struct profile *profile, char *text, size_t size)
{
    static const char *const pointing[] = {
        [POINTING_NONE] = "",         [POINTING_MOUSE] = "mouse", [POINTING_TOUCHPAD] = "touchpad",
        [POINTING_TABLET] = "tablet", [POINTING_TOUCH] = "touch",
    };
    const char *keys = profile->types ? "keyboard" : profile->keys ? "keys" : "";
    const char *other = profile->knob ? "knob" : pointing[profile->pointing];
    snprintf(text, size, "%s%s%s", keys, *keys && *other ? "," : "", other);
}

bool profile_matches(const struct profile *profile, const char *match)
{
    return strcasecmp(match, profile->name) == 0 || strcasecmp(match, profile->id) == 0 ||
           strcasecmp(match, profile->port) == 0;
}

static void lay_over(struct device_settings *below, const struct device_settings *above)
{
    keymap_settings_lay_over(&below->keymap, &above->keymap);
    if (*above->output)
        memcpy(below->output, above->output, sizeof below->output);
    below->enable = above->enable ? above->enable : below->enable;
    below->grab = above->grab ? above->grab : below->grab;
    below->scanner = above->scanner ? above->scanner : below->scanner;
    below->reverse = above->reverse ? above->reverse : below->reverse;
    below->scan_gap_ns = above->scan_gap_ns ? above->scan_gap_ns : below->scan_gap_ns;
}

struct device_settings profile_settings(const struct profile *profile, const struct settings *settings)
{
    struct device_settings merged = {0};
    for (int i = 0; i < settings->device_count; i++)
        if (profile_matches(profile, settings->devices[i].match))
            lay_over(&merged, &settings->devices[i]);
    return merged;
}
