/*
 * When to look at the devices after an event. Probing a monitor is slow, and on some hardware it causes the
 * next event, so events that follow a scan closely are answered ever later, and at last without probing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"

#define HOTPLUG_SETTLE_NS (100 * NS_PER_MS)
#define HOTPLUG_ECHO_NS (250 * NS_PER_MS)
#define HOTPLUG_PATIENCE 3
#define HOTPLUG_MAX_DOUBLINGS 5

/* The loop's thread. It starts zeroed. */
struct hotplug {
    int64_t quiet_from; /* an earlier event may be the last scan's echo */
    int echoes;         /* in a row */
    int idle_scans;     /* scans in that row which changed nothing */
};

/* For the first event since the last scan: when to scan. */
static inline int64_t hotplug_heard(struct hotplug *hotplug, int64_t now)
{
    if (now >= hotplug->quiet_from)
        *hotplug = (struct hotplug){0};
    else if (hotplug->echoes < HOTPLUG_PATIENCE + HOTPLUG_MAX_DOUBLINGS)
        hotplug->echoes++;
    return now + (HOTPLUG_SETTLE_NS << max_int(hotplug->echoes - HOTPLUG_PATIENCE, 0));
}

static inline bool hotplug_may_probe(const struct hotplug *hotplug)
{
    return hotplug->idle_scans <= HOTPLUG_PATIENCE;
}

static inline void hotplug_scanned(struct hotplug *hotplug, int64_t now, bool changed)
{
    hotplug->quiet_from = now + HOTPLUG_ECHO_NS;
    hotplug->idle_scans = changed ? 0 : min_int(hotplug->idle_scans + 1, HOTPLUG_PATIENCE + 1);
}
