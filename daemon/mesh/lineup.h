/* Hands out a bin's visits some at a time, in the scene's order or roughly from front to back. */
#pragma once

#include "mesh/bins.h"

#define LINEUP_LENGTH 2048

/* One thread's own. */
struct lineup {
    const struct bins *bins;
    int bin, stretch;
    size_t taken; /* from that stretch */
    const struct visit *in_scene_order[LINEUP_LENGTH], *sorted[LINEUP_LENGTH];
};

void lineup_start(struct lineup *lineup, const struct bins *bins, int bin);
/* Fills in_scene_order with the next visits, and returns how many there are. 0 at the end. */
int lineup_refill(struct lineup *lineup);
/* Fills `sorted` with those visits. Their order does not depend on how the scene was divided. */
void lineup_sort(struct lineup *lineup, int count);
