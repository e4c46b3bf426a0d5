#include "config/keys.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/un.h>

#include "base/pool.h"
#include "base/util.h"
#include "config/input_keys.h"
#include "config/values.h"
#include "output/format.h"
#include "output/output.h"

#define DIGITS(number) #number
#define TEXT(number) DIGITS(number)
#define SIZE_FORM "WxH from 1x1 to " TEXT(OUTPUT_MAX_SIDE) "x" TEXT(OUTPUT_MAX_SIDE)

static int set_size(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int width = 0, height = 0;
    if (!(value_read_word(&text, "auto") || value_read_size(&text, &width, &height)) || *text)
        return value_refuse(refusal, "auto or " SIZE_FORM, value, WORDS("auto"));
    target.settings->width = width;
    target.settings->height = height;
    return 0;
}

static int set_rotate(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int degrees;
    if (!value_read_number(&text, 0, 270, &degrees) || *text || degrees % 90)
        return value_refuse(refusal, "0, 90, 180 or 270", value, NULL);
    if (target.output) {
        target.output->has_rotation = true;
        target.output->rotation = degrees;
    } else {
        target.settings->rotation = degrees;
    }
    return 0;
}

/* Sets a flag by the second of two words, and clears it by the first. */
static int set_either(bool *flag, const char *value, const char *const *words, struct refusal *refusal)
{
    int index = value_choose(value, words, refusal);
    if (index < 0)
        return index;
    *flag = index == 1;
    return 0;
}

static int set_layout(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_either(&target.settings->side_by_side, value, WORDS("mirror", "side-by-side"), refusal);
}

static int set_kms(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_either(&target.settings->legacy_kms, value, WORDS("atomic", "legacy"), refusal);
}

static int set_output(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int width, height;
    if (value_read_word(&text, "headless:")) {
        const char *size = text;
        if (!value_read_size(&text, &width, &height) || *text)
            return value_refuse(refusal, "a size after headless:, as " SIZE_FORM, size, NULL);
        snprintf(target.settings->output, sizeof target.settings->output, "headless:%dx%d", width, height);
        return 0;
    }
    bool has_devices = value_read_word(&text, "drm") || value_read_word(&text, "fbdev");
    bool valid = has_devices ? !*text || (text[0] == ':' && text[1]) : strcasecmp(value, "auto") == 0;
    if (!valid || strcspn(value, " \t") < strcspn(value, "/"))
        return value_refuse(refusal, "auto, drm[:DEVICE], fbdev[:DEVICE] or headless:WxH", value,
                            WORDS("auto", "drm", "fbdev"));
    return value_copy(target.settings->output, sizeof target.settings->output, value, refusal);
}

static int set_socket(struct key_target target, const char *value, struct refusal *refusal)
{
    return value_copy(target.settings->socket, sizeof(struct sockaddr_un){0}.sun_path, value, refusal);
}

static int set_state_dir(struct key_target target, const char *value, struct refusal *refusal)
{
    return value_copy(target.settings->state_dir, sizeof target.settings->state_dir, value, refusal);
}

static int set_threads(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int threads = 0;
    if (!(value_read_word(&text, "auto") || value_read_number(&text, 1, POOL_MAX_WIDTH, &threads)) || *text)
        return value_refuse(refusal, "auto or a number from 1 to " TEXT(POOL_MAX_WIDTH), value,
                            WORDS("auto"));
    target.settings->threads = threads;
    return 0;
}

static int set_simd(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *words[ISA_COUNT + 2] = {[ISA_COUNT] = "auto"};
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        words[isa] = isa_name(isa);
    int index = value_choose(value, words, refusal);
    if (index < 0)
        return index;
    if (index < ISA_COUNT && !isa_supported(index))
        return refuse(refusal, "asks for %s, which this processor lacks; the best it has is %s", words[index],
                      isa_name(isa_best()));
    target.settings->isa = index < ISA_COUNT ? index : (int)isa_best();
    return 0;
}

static int set_enable(struct key_target target, const char *value, struct refusal *refusal)
{
    int on = value_switch(value, refusal);
    if (on < 0)
        return on;
    target.output->disabled = !on;
    return 0;
}

static int set_mode(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int width = 0, height = 0, mhz = 0;
    bool preferred = value_read_word(&text, "preferred");
    bool valid = preferred || value_read_word(&text, "auto") ||
                 (value_read_size(&text, &width, &height) &&
                  (!value_read_word(&text, "@") || value_read_rate(&text, &mhz)));
    if (!valid || *text)
        return value_refuse(refusal, "auto, preferred, WxH or WxH@HZ, as in 1920x1080@60", value,
                            WORDS("auto", "preferred"));
    target.output->preferred = preferred;
    target.output->mode_width = width;
    target.output->mode_height = height;
    target.output->mode_mhz = mhz;
    return 0;
}

static int set_position(struct key_target target, const char *value, struct refusal *refusal)
{
    const char *text = value;
    int x, y;
    bool valid = value_read_number(&text, 0, OUTPUT_MAX_SIDE - 1, &x);
    value_read_word(&text, ",");
    if (!valid || !value_read_number(&text, 0, OUTPUT_MAX_SIDE - 1, &y) || *text)
        return value_refuse(refusal, "X,Y from 0 to below " TEXT(OUTPUT_MAX_SIDE) ", as in 1920,0", value,
                            NULL);
    target.output->has_position = true;
    target.output->x = x;
    target.output->y = y;
    return 0;
}

static int set_format(struct key_target target, const char *value, struct refusal *refusal)
{
    const struct format *format = format_by_name(value);
    if (format || strcasecmp(value, "auto") == 0) {
        snprintf(target.output->format, sizeof target.output->format, "%s", format ? format->name : "");
        return 0;
    }
    struct suggestion suggestion;
    suggestion_init(&suggestion, value, strlen(value));
    for (int i = 0; (format = format_at(i)); i++)
        suggestion_offer(&suggestion, format->name);
    value_refuse(refusal, "auto or a format's name", value, NULL);
    return suggestion.best ? refuse_suggest(refusal, &suggestion)
                           : refuse_more(refusal, "; there are %s", format_names());
}

static int set_backlight(struct key_target target, const char *value, struct refusal *refusal)
{
    if (strchr(value, '/'))
        return value_refuse(refusal, "auto, none or a name in /sys/class/backlight", value, NULL);
    if (strcasecmp(value, "auto") == 0) {
        target.output->backlight[0] = '\0';
        return 0;
    }
    return value_copy(target.output->backlight, sizeof target.output->backlight,
                      strcasecmp(value, "none") == 0 ? "none" : value, refusal);
}

static int set_switch(bool *flag, const char *value, struct refusal *refusal)
{
    int on = value_switch(value, refusal);
    if (on < 0)
        return on;
    *flag = on;
    return 0;
}

static int set_force(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch(&target.output->forced, value, refusal);
}

static int set_vnc_enable(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch(&target.settings->vnc, value, refusal);
}

static int set_vnc_input(struct key_target target, const char *value, struct refusal *refusal)
{
    return set_switch(&target.settings->vnc_input, value, refusal);
}

static int set_vnc_socket(struct key_target target, const char *value, struct refusal *refusal)
{
    return value_copy(target.settings->vnc_socket, sizeof(struct sockaddr_un){0}.sun_path, value, refusal);
}

static const struct key keys[] = {
    {"screen", "size", set_size},
    {"screen", "rotate", set_rotate},
    {"screen", "layout", set_layout},
    {"daemon", "output", set_output},
    {"daemon", "socket", set_socket, .is_path = true},
    {"daemon", "state-dir", set_state_dir, .is_path = true},
    {"daemon", "threads", set_threads},
    {"daemon", "simd", set_simd},
    {"daemon", "kms", set_kms},
    {"output", "enable", set_enable},
    {"output", "force", set_force},
    {"output", "mode", set_mode},
    {"output", "rotate", set_rotate},
    {"output", "position", set_position},
    {"output", "format", set_format},
    {"output", "backlight", set_backlight},
    {"input", "layout", key_set_keyboard_layout},
    {"input", "variant", key_set_keyboard_variant},
    {"input", "options", key_set_keyboard_options},
    {"input", "repeat-delay", key_set_repeat_delay},
    {"input", "repeat-rate", key_set_repeat_rate},
    {"input", "cursor", key_set_cursor},
    {"input", "calibration-dir", key_set_calibration_dir, .is_path = true},
    {"device", "enable", key_set_device_enable},
    {"device", "grab", key_set_device_grab},
    {"device", "output", key_set_device_output},
    {"device", "layout", key_set_keyboard_layout},
    {"device", "variant", key_set_keyboard_variant},
    {"device", "options", key_set_keyboard_options},
    {"device", "scanner", key_set_device_scanner},
    {"device", "scan-gap", key_set_device_scan_gap},
    {"device", "reverse", key_set_device_reverse},
    {"idle", "quiet", key_set_idle_quiet},
    {"idle", "readable", key_set_idle_readable},
    {"idle", "dim", key_set_idle_dim},
    {"idle", "off", key_set_idle_off},
    {"idle", "brightness", key_set_idle_brightness},
    {"vnc", "enable", set_vnc_enable},
    {"vnc", "socket", set_vnc_socket, .is_path = true},
    {"vnc", "input", set_vnc_input},
};

/* Names every section that has such a key, of which this is the first. */
static void refuse_elsewhere(const struct key *first, struct refusal *refusal)
{
    refuse(refusal, "%s belongs under", first->name);
    for (const struct key *key = first; key < keys + ARRAY_LENGTH(keys); key++) {
        bool named = strcmp(key->section, "output") == 0 || strcmp(key->section, "device") == 0;
        if (strcmp(key->name, first->name) == 0)
            refuse_more(refusal, "%s [%s%s]", key == first ? "" : " or", key->section, named ? " NAME" : "");
    }
}

const struct key *key_find(const char *section, const char *name, struct refusal *refusal)
{
    const struct key *elsewhere = NULL;
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strlen(name));
    for (const struct key *key = keys; key < keys + ARRAY_LENGTH(keys); key++) {
        bool here = strcasecmp(key->section, section) == 0, named = strcasecmp(key->name, name) == 0;
        if (here && named)
            return key;
        if (named && !elsewhere)
            elsewhere = key;
        if (here || !*section)
            suggestion_offer(&suggestion, key->name);
    }
    if (elsewhere) {
        refuse_elsewhere(elsewhere, refusal);
        return NULL;
    }
    refuse(refusal, "there is no key \"%s\"", excerpt(name, strlen(name)).text);
    refuse_suggest(refusal, &suggestion);
    if (*section && !suggestion.best) {
        refuse_more(refusal, "; this section has");
        for (const struct key *key = keys; key < keys + ARRAY_LENGTH(keys); key++)
            if (strcasecmp(key->section, section) == 0)
                refuse_more(refusal, " %s", key->name);
    }
    return NULL;
}
