#include "input/keyboard.h"

#include <linux/input-event-codes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xkbcommon/xkbcommon.h>

#include "base/log.h"

#define XKB_CODE_OFFSET 8

/* The loop's thread. */
struct keyboard {
    struct seat *seat;
    struct xkb_state *state;
    /* A key goes up under the name it went down with, whatever the modifiers did meanwhile. */
    xkb_keysym_t pressed_as[KEY_CNT];
};

__attribute__((format(printf, 3, 0))) static void
log_xkb(struct xkb_context *context, enum xkb_log_level level, const char *format, va_list arguments)
{
    char line[256];
    vsnprintf(line, sizeof line, format, arguments);
    log_warning("xkbcommon: %.*s", (int)strcspn(line, "\n"), line);
}

struct xkb_keymap *keymap_create(const char *layout)
{
    struct xkb_keymap *keymap = NULL;
    struct xkb_context *context = xkb_context_new(XKB_CONTEXT_NO_FLAGS);
    if (context) {
        xkb_context_set_log_fn(context, log_xkb);
        const struct xkb_rule_names names = {.layout = layout};
        keymap = xkb_keymap_new_from_names(context, &names, XKB_KEYMAP_COMPILE_NO_FLAGS);
        xkb_context_unref(context);
    }
    if (!keymap)
        log_error("cannot load the keyboard layout; check its name, and that xkb-data is installed");
    return keymap;
}

void keymap_release(struct xkb_keymap *keymap)
{
    xkb_keymap_unref(keymap);
}

struct keyboard *keyboard_create(struct seat *seat, struct xkb_keymap *keymap)
{
    struct keyboard *keyboard = calloc(1, sizeof *keyboard);
    if (!keyboard)
        return NULL;
    keyboard->seat = seat;
    keyboard->state = xkb_state_new(keymap);
    if (!keyboard->state) {
        free(keyboard);
        return NULL;
    }
    return keyboard;
}

void keyboard_destroy(struct keyboard *keyboard)
{
    if (!keyboard)
        return;
    xkb_state_unref(keyboard->state);
    free(keyboard);
}

static bool is_printable(const char *text)
{
    return (unsigned char)text[0] >= ' ' && text[0] != 0x7f;
}

void keyboard_key(struct keyboard *keyboard, uint32_t code, bool down)
{
    if (code >= KEY_CNT)
        return;
    xkb_keycode_t keycode = code + XKB_CODE_OFFSET;
    char name[64], text[32] = "";
    if (down) {
        keyboard->pressed_as[code] = xkb_state_key_get_one_sym(keyboard->state, keycode);
        xkb_state_key_get_utf8(keyboard->state, keycode, text, sizeof text);
    }
    xkb_state_update_key(keyboard->state, keycode, down ? XKB_KEY_DOWN : XKB_KEY_UP);

    /* Keys that the layout lacks, as on remote controls and button panels, must still be told apart. */
    if (keyboard->pressed_as[code] == XKB_KEY_NoSymbol)
        snprintf(name, sizeof name, "code%u", code);
    else
        xkb_keysym_get_name(keyboard->pressed_as[code], name, sizeof name);

    const struct input_event event = {
        .kind = INPUT_KEY,
        .key = name,
        .text = is_printable(text) ? text : NULL,
        .down = down,
        .finger = -1,
    };
    keyboard->seat->deliver(keyboard->seat->data, &event);
}
