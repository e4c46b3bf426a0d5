/* Follows one stream of key codes through a layout: its modifiers, locks and dead keys. The loop's thread. */
#pragma once

#include <stdint.h>

#include "input/keymap.h"

struct typist {
    struct keymaps *keymaps;
    struct xkb_state *state; /* NULL without a layout */
    struct xkb_compose_state *compose;
};

struct stroke {
    uint32_t symbol;    /* 0 where the layout has none */
    unsigned modifiers; /* enum input_modifier, as they were before the key */
    bool repeats;
    int length;    /* of the text, which may be a NUL */
    char text[32]; /* with control characters */
};

/* Num Lock starts on, for the sake of keypads that have no key for it. */
void typist_init(struct typist *typist, struct keymaps *keymaps, const struct keymap_settings *names);
void typist_finish(struct typist *typist);

/* Codes are evdev's. What a key would give now, dead keys aside; it changes nothing. */
struct stroke typist_peek(const struct typist *typist, unsigned code);
struct stroke typist_press(struct typist *typist, unsigned code);
void typist_release(struct typist *typist, unsigned code);
void typist_forget_accent(struct typist *typist);

/* Bit N is set if evdev's LED N should be lit. */
unsigned typist_leds(const struct typist *typist);
/* The keysym's name, or else "code" and the number. */
void typist_key_name(uint32_t symbol, unsigned code, char *name, size_t size);
