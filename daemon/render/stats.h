/* A built-in frame timer, one for each output. It belongs to the loop's thread. */
#pragma once

#include <stdint.h>

#define STATS_RECENT 128

struct frame_stats {
    int64_t frames;
    int64_t late; /* frames that took longer to paint than a refresh lasts */
    int64_t recent_ns[STATS_RECENT];
};

struct frame_times {
    double last_ms, mean_ms, max_ms;
};

void frame_stats_add(struct frame_stats *stats, int64_t painting_ns, int64_t period);
/* Over the recent frames. */
struct frame_times frame_stats_times(const struct frame_stats *stats);
