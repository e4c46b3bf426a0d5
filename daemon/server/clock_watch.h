/* Hears when the system's clock is set, or its time zone changes. It belongs to the loop's thread. */
#pragma once

#include "base/loop.h"

struct clock_watch {
    struct watch steps, zone;
    int folder; /* inotify's number for that of the zone's file, or -1 */
    void (*changed)(struct clock_watch *watch);
};

/* What the kernel won't let it watch is logged. */
void clock_watch_init(struct clock_watch *watch, struct loop *loop,
                      void (*changed)(struct clock_watch *watch));
/* Harmless on a zeroed one. */
void clock_watch_finish(struct clock_watch *watch);

/* Any change in /etc wakes it, so it follows the zone only while that matters. */
void clock_watch_follow_zone(struct clock_watch *watch, bool on);
