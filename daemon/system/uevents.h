/* News of display devices that come, go or change. It belongs to the loop's thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/loop.h"

struct uevent {
    dev_t device; /* 0 if it could be any, as when events were lost */
    bool removed;
};

struct uevents;

/* `heard` must not destroy the monitor. 0 or a negative errno. */
int uevents_create(struct loop *loop, void (*heard)(void *data, struct uevent event), void *data,
                   struct uevents **uevents);
void uevents_destroy(struct uevents *uevents);
