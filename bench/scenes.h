/* The list of 3D scenes. */
#pragma once

#include "set.h"

#define NUMBERED_SCENES 6

struct scene {
    const char *word, *title;
    double least_ratio; /* to llvmpipe */
    struct recipe recipe;
};

/* The numbered scenes in their order, and then real content. */
extern const struct scene scenes[];
