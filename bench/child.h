/* A headless rasterd of our own, and a connection to it. Any failure ends the program with a message. */
#pragma once

#include <rasterd.h>
#include <sys/types.h>

#include "pixel/isa.h"

struct child {
    int width, height;
    char folder[32], socket[48], log[48];
    pid_t pid;
    struct rasterd *connection;
};

void child_start(struct child *child, const char *program, int width, int height, int threads, enum isa isa);
void child_stop(struct child *child);

/* Takes the result of a call on the connection. */
void child_check(const struct child *child, int result);
/* Top row first, as 0xAARRGGBB. The caller frees it. */
uint32_t *child_screenshot(struct child *child);

/* Of all its threads so far. */
double child_cpu_ms(const struct child *child);
double child_context_switches(const struct child *child);
/* `key` is VmRSS or VmHWM. */
double child_memory_mib(const struct child *child, const char *key);
