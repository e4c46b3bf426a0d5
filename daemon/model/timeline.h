/*
 * The clock that content moves by. It is the monotonic clock, unless an administrator has held it or moved it
 * on. It never goes back. It belongs to the loop's thread.
 */
#pragma once

#include <stdbool.h>

#include "base/util.h"

/* For "when will it next change": not by itself. */
#define NEVER INT64_MAX
/* It can't be moved past this, some 73 years, so that a few durations can be added to any reading. */
#define TIMELINE_END (INT64_C(1) << 61)

struct timeline {
    int64_t offset; /* from now_ns */
    bool held;
    int64_t held_at;
    int64_t wall_lead; /* while it runs: how far the time of day has been moved on */
    int64_t wall_held; /* while it is held: the time of day at held_at */
};

static inline int64_t time_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t time_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Its reading at a moment of now_ns. */
static inline int64_t timeline_at(const struct timeline *timeline, int64_t real)
{
    return timeline->held ? timeline->held_at : real + timeline->offset;
}

static inline int64_t timeline_now(const struct timeline *timeline)
{
    return timeline_at(timeline, now_ns());
}

/* The moment of now_ns at which it reaches a reading, for a timer; NEVER if it is held short of that. */
static inline int64_t timeline_when(const struct timeline *timeline, int64_t time)
{
    if (timeline->held)
        return time <= timeline->held_at ? 0 : NEVER;
    int64_t when;
    return time == NEVER || __builtin_sub_overflow(time, timeline->offset, &when) ? NEVER : when;
}

/* The time of day at a reading, as CLOCK_REALTIME. It is held and moved on too, until `hold=off`. */
static inline int64_t timeline_wall(const struct timeline *timeline, int64_t time)
{
    if (timeline->held)
        return timeline->wall_held + (time - timeline->held_at);
    return clock_ns(CLOCK_REALTIME) + timeline->wall_lead + (time - timeline_now(timeline));
}
