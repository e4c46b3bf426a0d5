#include "base/regions.h"

/* Shared by the threads of one call. */
struct regions {
    work_step *step;
    void *data;
    int count, width;
    atomic_int taken[POOL_MAX_WIDTH];
};

static int region_start(const struct regions *regions, int region)
{
    return (int)((int64_t)regions->count * region / regions->width);
}

/* There are as many calls as indices, so each finds one. */
static int take_step(void *data, int call, int slot, struct work *work)
{
    struct regions *regions = data;
    for (int region = slot;; region = (region + 1) % regions->width) {
        int start = region_start(regions, region), end = region_start(regions, region + 1);
        int taken = atomic_fetch_add_explicit(&regions->taken[region], 1, memory_order_relaxed);
        if (taken < end - start)
            return regions->step(regions->data, region < regions->width / 2 ? end - 1 - taken : start + taken,
                                 slot, work);
    }
}

int work_in_regions(struct work *work, int count, work_step *step, void *data)
{
    return work_parallel(work, count, take_step, &(struct regions){step, data, count, work_width(work)});
}
