/* Where the focus goes next, as a matter of boxes on the screen. */
#pragma once

#include "base/box.h"

enum heading { HEADING_NONE, HEADING_LEFT, HEADING_RIGHT, HEADING_UP, HEADING_DOWN };

struct layer;

struct stop {
    struct box box;
    struct layer *layer;
    int rank; /* unique; it settles ties */
    bool fed; /* scratch for stops_next_start */
};

/* Row by row from the top, and each row from the left. */
void stops_sort(struct stop *stops, int count);

/* The index of the nearest stop in a direction, or -1. */
int stops_neighbour(const struct stop *stops, int count, int from, enum heading heading);

/*
 * A start is a stop that is no other's neighbour in this direction, so every stop lies on the way from one.
 * Gives the start that follows a stop, going round them all. There must be a stop.
 */
int stops_next_start(struct stop *stops, int count, int after, enum heading heading);
