#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* What is left of a timeout that began at `start`. A negative one never runs out. */
static inline int time_left(int64_t start, int timeout_ms)
{
    if (timeout_ms < 0)
        return -1;
    int64_t left = start + timeout_ms - now_ms();
    return left > 0 ? (int)left : 0;
}
