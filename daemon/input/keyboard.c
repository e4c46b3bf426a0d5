#include "input/keyboard.h"

#include <linux/input-event-codes.h>
#include <stdlib.h>
#include <xkbcommon/xkbcommon.h>

#include "base/log.h"
#include "protocol/utf8.h"

/* The loop's thread. */
struct keyboard {
    const struct source *source;
    struct typist typist;
    int64_t repeat_delay, repeat_period; /* the period is 0 for no repeat */
    unsigned repeating;
    int64_t next_repeat; /* INT64_MAX while no key repeats */

    bool pressed[KEY_CNT];   /* as the device has it */
    bool delivered[KEY_CNT]; /* as the listeners have it */
    /* A key goes up under the name it went down with, whatever the modifiers did meanwhile. */
    uint32_t pressed_as[KEY_CNT];

    bool may_scan;
    struct burst burst;
};

/* A shortcut types nothing. */
static bool types_text(const struct stroke *stroke)
{
    uint32_t first;
    if (!stroke->length || stroke->modifiers & (INPUT_CONTROL | INPUT_ALT | INPUT_SUPER))
        return false;
    utf8_decode(stroke->text, stroke->length, &first);
    return !utf8_is_control(first);
}

static void deliver_key(const struct keyboard *keyboard, unsigned code, const struct stroke *stroke,
                        bool repeat)
{
    char name[64];
    typist_key_name(keyboard->pressed_as[code], code, name, sizeof name);
    bool down = keyboard->delivered[code];
    source_deliver(keyboard->source, (struct input_event){
                                         .kind = INPUT_KEY,
                                         .key = name,
                                         .text = down && types_text(stroke) ? stroke->text : NULL,
                                         .down = down,
                                         .repeat = repeat,
                                         .modifiers = stroke->modifiers,
                                         .finger = -1,
                                     });
}

static void on_key(void *data, struct key_change change)
{
    struct keyboard *keyboard = data;
    unsigned code = change.code;
    if (keyboard->delivered[code] == change.down)
        return;
    keyboard->delivered[code] = change.down;

    struct stroke stroke;
    if (change.down) {
        stroke = typist_press(&keyboard->typist, code);
        keyboard->pressed_as[code] = stroke.symbol;
        if (stroke.repeats && keyboard->repeat_period) {
            keyboard->repeating = code;
            keyboard->next_repeat = change.time + keyboard->repeat_delay;
        }
    } else {
        stroke = typist_peek(&keyboard->typist, code);
        typist_release(&keyboard->typist, code);
        if (code == keyboard->repeating)
            keyboard->next_repeat = INT64_MAX;
    }
    deliver_key(keyboard, code, &stroke, false);
}

static void on_scan(void *data, const char *text)
{
    const struct keyboard *keyboard = data;
    source_deliver(keyboard->source, (struct input_event){.kind = INPUT_SCAN, .scan = text, .finger = -1});
}

static void on_dropped(void *data, const char *reason)
{
    const struct keyboard *keyboard = data;
    log_warning("dropped a scan from %s: %s", keyboard->source->name, reason);
}

struct keyboard *keyboard_create(const struct source *source, struct keymaps *keymaps,
                                 const struct settings *settings, const struct device_settings *own)
{
    static const struct burst_listener listener = {on_key, on_scan, on_dropped};
    struct keyboard *keyboard = calloc(1, sizeof *keyboard);
    if (!keyboard)
        return NULL;
    keyboard->source = source;
    keyboard->repeat_delay = settings->repeat_delay_ns;
    keyboard->repeat_period = settings->repeat_rate ? NS_PER_S / settings->repeat_rate : 0;
    keyboard->next_repeat = INT64_MAX;

    struct keymap_settings names = settings->keymap;
    keymap_settings_lay_over(&names, &own->keymap);
    typist_init(&keyboard->typist, keymaps, &names);
    keyboard->may_scan = own->scanner != SETTING_OFF;
    if (keyboard->may_scan)
        burst_init(&keyboard->burst, keymaps, own, &listener, keyboard);
    return keyboard;
}

void keyboard_destroy(struct keyboard *keyboard)
{
    if (!keyboard)
        return;
    if (keyboard->may_scan)
        burst_finish(&keyboard->burst);
    for (unsigned code = 0; code < KEY_CNT; code++)
        on_key(keyboard, (struct key_change){.code = code});
    typist_finish(&keyboard->typist);
    free(keyboard);
}

void keyboard_key(struct keyboard *keyboard, struct key_change change)
{
    if (change.code >= KEY_CNT || keyboard->pressed[change.code] == change.down)
        return;
    keyboard->pressed[change.code] = change.down;
    if (keyboard->may_scan)
        burst_key(&keyboard->burst, change);
    else
        on_key(keyboard, change);
}

void keyboard_lose(struct keyboard *keyboard, int64_t now)
{
    burst_lose(&keyboard->burst, now);
}

int64_t keyboard_deadline(const struct keyboard *keyboard)
{
    /* Repeating waits while keys are held back, since its key's release may be among them. */
    int64_t held_until = burst_deadline(&keyboard->burst);
    return held_until < INT64_MAX ? held_until : keyboard->next_repeat;
}

void keyboard_tick(struct keyboard *keyboard, int64_t now)
{
    burst_tick(&keyboard->burst, now);
    if (now < keyboard_deadline(keyboard))
        return;
    /* Repeats that a busy machine has missed are not made up for. */
    keyboard->next_repeat += keyboard->repeat_period;
    if (keyboard->next_repeat <= now)
        keyboard->next_repeat = now + keyboard->repeat_period;
    struct stroke stroke = typist_peek(&keyboard->typist, keyboard->repeating);
    deliver_key(keyboard, keyboard->repeating, &stroke, true);
}

unsigned keyboard_leds(const struct keyboard *keyboard)
{
    return typist_leds(&keyboard->typist);
}

const char *keyboard_layout(const struct keyboard *keyboard)
{
    struct xkb_state *state = keyboard->burst.forced ? keyboard->burst.typist.state : keyboard->typist.state;
    return state ? xkb_keymap_layout_get_name(xkb_state_get_keymap(state), 0) : NULL;
}
