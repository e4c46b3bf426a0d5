/* Turns one device's key codes into names and text. Each keyboard has its own modifiers. */
#pragma once

#include <stdint.h>

#include "input/seat.h"

struct keyboard;
struct xkb_keymap;

/* A NULL layout is xkbcommon's default, which XKB_DEFAULT_LAYOUT sets. NULL after logging why. */
struct xkb_keymap *keymap_create(const char *layout);
/* Keyboards that use the keymap keep it alive. Accepts NULL. */
void keymap_release(struct xkb_keymap *keymap);

struct keyboard *keyboard_create(struct seat *seat, struct xkb_keymap *keymap);
void keyboard_destroy(struct keyboard *keyboard);

/* `code` is evdev's. */
void keyboard_key(struct keyboard *keyboard, uint32_t code, bool down);
