/*
 * The virtual terminal in front. Changing it takes root, or being logged in on it. What is set outlives the
 * process, and keeps the kernel from switching to another terminal.
 */
#pragma once

#include <stdbool.h>

/* 0 if it can be taken, -EBUSY if a display server or a boot splash has it, or another negative errno. */
int console_probe(void);
/* Stops its text and cursor from being drawn, and keys from reaching it. Errors are those of console_probe.
 */
int console_take(void);
/* Makes it a text terminal again. Safe in a signal handler. */
int console_release(void);
/* Switches every backlight on, since the daemon leaves a dark display dark. */
void console_light(void);
/* From now on a signal that ends the process releases the console first. */
void console_release_on_signals(void);

/* Whether rasterd-console.service has taken it, and so will release it. */
bool console_held_by_unit(void);
