/* Keeps the framebuffer devices in use in step with the nodes that exist. It belongs to the loop's thread. */
#pragma once

#include <linux/fb.h>
#include <sys/types.h>

#include "output/display.h"

struct framebuffer {
    char path[SETTINGS_PATH_SIZE];
    dev_t device;
    int error; /* of the last try */
    bool removed;
};

/* Zero it and set `outputs`. */
struct framebuffers {
    struct outputs *outputs;
    struct framebuffer tried[FB_MAX];
    int count;
};

/* Only from a task. Uses those at `paths` and no others; with `skip_cards`, none that a DRM card emulates. */
void framebuffers_scan(struct framebuffers *framebuffers, char *const *paths, size_t path_count,
                       bool skip_cards);
/* `device` is 0 for any. Its successor gets the same name and number, so a scan alone would not notice. */
void framebuffers_note_removed(struct framebuffers *framebuffers, dev_t device);
/* Only from a task. */
void framebuffers_drop_removed(struct framebuffers *framebuffers);

/* Adds "PATH (why not), " for each to the string in `text`. */
void framebuffers_list_excuses(const struct framebuffers *framebuffers, char *text, size_t size);
