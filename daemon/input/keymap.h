/* Compiled keyboard layouts, each made once for all the devices that use it. The loop's thread. */
#pragma once

#include "base/problems.h"
#include "base/settings.h"

struct keymaps {
    struct problems *problems;
    struct xkb_context *context;
    struct list compiled;
    bool compose_tried;
    struct xkb_compose_table *compose;
};

void keymaps_init(struct keymaps *keymaps, struct problems *problems);
/* Also withdraws their problems. They can be used again afterwards, and then start afresh. */
void keymaps_finish(struct keymaps *keymaps);

/* A layout that can't be compiled is a problem, and US stands in for it. NULL if that fails too. */
struct xkb_keymap *keymaps_get(struct keymaps *keymaps, const struct keymap_settings *names);
/* What dead keys and the Compose key make. It is large, so ask only once one is pressed. May be NULL. */
struct xkb_compose_table *keymaps_compose(struct keymaps *keymaps);
