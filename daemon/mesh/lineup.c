#include "mesh/lineup.h"

#include <string.h>

#define RANK_BITS 8

void lineup_start(struct lineup *lineup, const struct bins *bins, int bin)
{
    lineup->bins = bins;
    lineup->bin = bin;
    lineup->stretch = 0;
    lineup->taken = 0;
}

int lineup_refill(struct lineup *lineup)
{
    int count = 0;
    for (; lineup->stretch < lineup->bins->stretch_count; lineup->stretch++, lineup->taken = 0) {
        const struct stretch *stretch = &lineup->bins->stretches[lineup->stretch];
        for (size_t end = stretch_visit_count(stretch, lineup->bin); lineup->taken < end; lineup->taken++) {
            if (count == LINEUP_LENGTH)
                return count;
            lineup->in_scene_order[count++] = &stretch->visits[stretch->starts[lineup->bin] + lineup->taken];
        }
    }
    return count;
}

/*
 * A positive float's bits grow like its logarithm, so one distant thing leaves the others most of the ranks.
 */
static uint32_t distance_bits(const struct visit *visit)
{
    uint32_t bits;
    memcpy(&bits, &visit->distance, sizeof bits);
    return bits;
}

/* One pass of a counting sort is order enough. */
void lineup_sort(struct lineup *lineup, int count)
{
    const struct visit *const *visits = lineup->in_scene_order;
    uint32_t low = UINT32_MAX, high = 0;
    for (int i = 0; i < count; i++) {
        uint32_t bits = distance_bits(visits[i]);
        low = bits < low ? bits : low;
        high = bits > high ? bits : high;
    }
    const int shift = max_int(32 - __builtin_clz((high - low) | 1) - RANK_BITS, 0);
    uint16_t starts[(1 << RANK_BITS) + 1] = {0};
    for (int i = 0; i < count; i++)
        starts[((distance_bits(visits[i]) - low) >> shift) + 1]++;
    for (uint32_t rank = 0; rank < (high - low) >> shift; rank++)
        starts[rank + 1] += starts[rank];
    for (int i = 0; i < count; i++)
        lineup->sorted[starts[(distance_bits(visits[i]) - low) >> shift]++] = visits[i];
}
