/*
 * The scan adds areas, so a stroke that overlaps itself within a pixel would come out too bold. This replaces
 * the outline's present shape by the border of all that it winds round, which overlaps nowhere.
 */
#pragma once

#include "draw/outline.h"

/* A shape of more edges, or so tangled that it would take more steps, is left as it is. */
#define UNITE_MAX_EDGES 65536
#define UNITE_MAX_STEPS 8000000

void outline_unite(struct outline *outline);
