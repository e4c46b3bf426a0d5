/* Turns one device's key codes into keys, repeats and scans. Each keyboard has its own modifiers. */
#pragma once

#include "input/burst.h"
#include "input/seat.h"

struct keyboard;

/* `own` are the device's settings; its scanner is looked for unless they say off. NULL without memory. */
struct keyboard *keyboard_create(const struct source *source, struct keymaps *keymaps,
                                 const struct settings *settings, const struct device_settings *own);
/* Releases the keys that are down. Accepts NULL. */
void keyboard_destroy(struct keyboard *keyboard);

void keyboard_key(struct keyboard *keyboard, struct key_change change);
/* The kernel has dropped some of its events. */
void keyboard_lose(struct keyboard *keyboard, int64_t now);

/* When keyboard_tick has work, or INT64_MAX. */
int64_t keyboard_deadline(const struct keyboard *keyboard);
/* All keys up to `now` must have been given, or a late caller would split scans and repeat released keys. */
void keyboard_tick(struct keyboard *keyboard, int64_t now);

/* As typist_leds. */
unsigned keyboard_leds(const struct keyboard *keyboard);
/* The layout's name, as people would say it, or NULL. */
const char *keyboard_layout(const struct keyboard *keyboard);
