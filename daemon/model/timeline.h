/*
 * The clock that content moves by. It is the monotonic clock, unless an administrator has held it or moved it
 * on. It belongs to the loop's thread.
 */
#pragma once

#include <stdbool.h>

#include "base/util.h"

/* For "when will it next change": not by itself. */
#define NEVER INT64_MAX

struct timeline {
    int64_t offset; /* from now_ns */
    bool held;
    int64_t held_at;
};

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
    return time == NEVER ? NEVER : time - timeline->offset;
}
