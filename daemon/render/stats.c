#include "render/stats.h"

#include <math.h>

#include "base/util.h"

void frame_stats_add(struct frame_stats *stats, int64_t painting_ns, int64_t period)
{
    stats->recent_ns[stats->frames++ % STATS_RECENT] = painting_ns;
    stats->late += painting_ns > period;
}

static double milliseconds(double ns)
{
    return round(ns / 1000) / 1000;
}

struct frame_times frame_stats_times(const struct frame_stats *stats)
{
    int count = stats->frames < STATS_RECENT ? (int)stats->frames : STATS_RECENT;
    if (!count)
        return (struct frame_times){0};
    double sum = 0, longest = 0;
    for (int i = 0; i < count; i++) {
        sum += (double)stats->recent_ns[i];
        longest = fmax(longest, (double)stats->recent_ns[i]);
    }
    return (struct frame_times){milliseconds((double)stats->recent_ns[(stats->frames - 1) % STATS_RECENT]),
                                milliseconds(sum / count), milliseconds(longest)};
}
