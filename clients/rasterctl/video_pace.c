#include "clients/rasterctl/video_pace.h"

#define MS INT64_C(1000000)

/* A writer that pauses this long has stalled. Shorter delays are made up for. */
#define STALL_NS (100 * MS)
/* One that stays this far behind is slower than its clip, and dropping frames doesn't help. */
#define HOPELESS_NS (500 * MS)
/* Being this late means that we were suspended. */
#define SUSPENDED_NS (10000 * MS)
/* However far behind we are, the picture moves this often. */
#define FROZEN_NS (250 * MS)

void pace_next(struct pace *pace, struct arrival arrival)
{
    int64_t span = arrival.seconds * 1000 * MS + pace->remainder % arrival.rate;
    int64_t period = span / arrival.rate, late = arrival.time - pace->end;
    bool stalled = (arrival.starved > STALL_NS && late > 0) || (arrival.starved && late > HOPELESS_NS);
    if (!pace->started || stalled || late > SUSPENDED_NS)
        pace->end = pace->shown = arrival.time;
    pace->started = true;
    pace->due = pace->end;
    pace->end += period;
    pace->remainder = span % arrival.rate;
}

bool pace_behind(const struct pace *pace, int64_t now)
{
    return now >= pace->end && now - pace->shown < FROZEN_NS;
}
