/* Counts the work done, so that a thread yields often enough without reading the clock at each step. */
#pragma once

#include "base/pool.h"

#define METER_INTERVAL 100000

/* Belongs to the thread that `work` was given to. */
struct meter {
    struct work *work;
    int effort;
};

/* `effort` is a generous guess in nanoseconds. Returns what work_yield does. */
static inline int meter_add(struct meter *meter, int effort)
{
    meter->effort += effort;
    if (meter->effort < METER_INTERVAL)
        return 0;
    meter->effort = 0;
    return work_yield(meter->work);
}
