#include "input/typist.h"

#include <linux/input-event-codes.h>
#include <stdio.h>
#include <xkbcommon/xkbcommon-compose.h>
#include <xkbcommon/xkbcommon.h>

#include "input/input.h"

#define XKB_CODE_OFFSET 8

void typist_init(struct typist *typist, struct keymaps *keymaps, const struct keymap_settings *names)
{
    struct xkb_keymap *keymap = keymaps_get(keymaps, names);
    *typist = (struct typist){.keymaps = keymaps, .state = keymap ? xkb_state_new(keymap) : NULL};
    typist_press(typist, KEY_NUMLOCK);
    typist_release(typist, KEY_NUMLOCK);
}

void typist_finish(struct typist *typist)
{
    xkb_compose_state_unref(typist->compose);
    xkb_state_unref(typist->state);
    *typist = (struct typist){0};
}

static unsigned modifiers_of(struct xkb_state *state)
{
    static const struct {
        const char *name;
        enum input_modifier bit;
    } known[] = {{XKB_MOD_NAME_SHIFT, INPUT_SHIFT},
                 {XKB_MOD_NAME_CTRL, INPUT_CONTROL},
                 {XKB_MOD_NAME_ALT, INPUT_ALT},
                 {XKB_MOD_NAME_LOGO, INPUT_SUPER}};
    unsigned modifiers = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
        if (xkb_state_mod_name_is_active(state, known[i].name, XKB_STATE_MODS_EFFECTIVE) > 0)
            modifiers |= known[i].bit;
    return modifiers;
}

/* xkbcommon gives the length that the text needs. Half a text is none. */
static void set_length(struct stroke *stroke, int needed)
{
    stroke->length = needed < (int)sizeof stroke->text ? needed : 0;
    stroke->text[stroke->length] = '\0';
}

struct stroke typist_peek(const struct typist *typist, unsigned code)
{
    struct xkb_state *state = typist->state;
    if (!state)
        return (struct stroke){0};
    xkb_keycode_t key = code + XKB_CODE_OFFSET;
    struct stroke stroke = {.symbol = xkb_state_key_get_one_sym(state, key),
                            .modifiers = modifiers_of(state)};
    stroke.repeats = stroke.symbol && xkb_keymap_key_repeats(xkb_state_get_keymap(state), key);
    set_length(&stroke, xkb_state_key_get_utf8(state, key, stroke.text, sizeof stroke.text));
    return stroke;
}

static bool begins_sequence(xkb_keysym_t symbol)
{
    return symbol == XKB_KEY_Multi_key ||
           (symbol >= XKB_KEY_dead_grave && symbol <= XKB_KEY_dead_longsolidusoverlay);
}

static void compose(struct typist *typist, struct stroke *stroke)
{
    if (!typist->compose && begins_sequence(stroke->symbol)) {
        struct xkb_compose_table *table = keymaps_compose(typist->keymaps);
        typist->compose = table ? xkb_compose_state_new(table, XKB_COMPOSE_STATE_NO_FLAGS) : NULL;
    }
    if (!typist->compose ||
        xkb_compose_state_feed(typist->compose, stroke->symbol) == XKB_COMPOSE_FEED_IGNORED)
        return;
    /* A key that fits no sequence types what it would have typed alone. */
    enum xkb_compose_status status = xkb_compose_state_get_status(typist->compose);
    if (status != XKB_COMPOSE_COMPOSING && status != XKB_COMPOSE_COMPOSED)
        return;
    stroke->repeats = false;
    set_length(stroke, xkb_compose_state_get_utf8(typist->compose, stroke->text, sizeof stroke->text));
}

struct stroke typist_press(struct typist *typist, unsigned code)
{
    struct stroke stroke = typist_peek(typist, code);
    if (typist->state) {
        compose(typist, &stroke);
        xkb_state_update_key(typist->state, code + XKB_CODE_OFFSET, XKB_KEY_DOWN);
    }
    return stroke;
}

void typist_release(struct typist *typist, unsigned code)
{
    if (typist->state)
        xkb_state_update_key(typist->state, code + XKB_CODE_OFFSET, XKB_KEY_UP);
}

void typist_forget_accent(struct typist *typist)
{
    if (typist->compose)
        xkb_compose_state_reset(typist->compose);
}

unsigned typist_leds(const struct typist *typist)
{
    static const char *const names[] = {
        [LED_NUML] = XKB_LED_NAME_NUM, [LED_CAPSL] = XKB_LED_NAME_CAPS, [LED_SCROLLL] = XKB_LED_NAME_SCROLL};
    unsigned leds = 0;
    for (unsigned led = 0; typist->state && led < ARRAY_LENGTH(names); led++)
        if (xkb_state_led_name_is_active(typist->state, names[led]) > 0)
            leds |= 1U << led;
    return leds;
}

void typist_key_name(uint32_t symbol, unsigned code, char *name, size_t size)
{
    /* Keys that the layout lacks, as on remote controls and button panels, must still be told apart. */
    if (symbol == XKB_KEY_NoSymbol)
        snprintf(name, size, "code%u", code);
    else
        xkb_keysym_get_name(symbol, name, size);
}
