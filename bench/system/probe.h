/* Talking to a child daemon. Any failure ends the program with a message. */
#pragma once

#include "child.h"
#include "options.h"

enum { SCREEN_WIDTH = 1920, SCREEN_HEIGHT = 1080 };

void probe_start(struct child *child, const struct options *options);

/* Queues one line of the language. */
void probe_say(struct child *child, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Waits until all that was said is on the display. */
void probe_show(struct child *child);
/* A number of the `frames` line of `stats`. */
double probe_frames(struct child *child, const char *key);

/* A blocking socket, connected to the path or listening there. */
int probe_connect(const char *path);
int probe_listen(const char *path);
