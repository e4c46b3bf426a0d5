/* What the allocations are failed in. */
#pragma once

#include <stddef.h>

enum { MOST_PARTS = 4 };

enum step_flag {
    STEP_BINARY = 1 << 0,     /* sent as messages, with arrays in memfds */
    STEP_CONNECTS = 1 << 1,   /* accepting its connection may fail too */
    STEP_HANGS_UP = 1 << 2,   /* and so may cleaning up after it */
    STEP_COLD_FONTS = 1 << 3, /* fonts are yet to be loaded */
    STEP_AIMS = 1 << 4,       /* without memory it finds no target, like a touch on nothing */
};

/* All of its texts are whole lines. */
struct step {
    const char *name;
    const char *before; /* may be NULL */
    /* Each is applied whole or not at all. They are sent together, and any order gives the same result. */
    const char *parts[MOST_PARTS];
    const char *after; /* brings out what the picture doesn't show; may be NULL */
    unsigned flags;
};

extern const struct step script[];
extern const size_t script_length;

/* Leaves something of every kind that a checkpoint holds, and then draws with what was left. */
extern const char script_to_save[], script_after_restart[];
