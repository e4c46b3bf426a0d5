/* Coverage that comes from elsewhere than a shape's edges: glyphs, a clip, a flooded area. */
#pragma once

#include "draw/mask.h"

/* Embedded in its maker's struct, and constant once it is used. Any thread may call it. */
struct stencil {
    struct box bounds; /* in pixels of the sheet; all is clear outside */
    /* Writes the whole mask of a tile that the bounds touch, from mask_begin on. */
    void (*cover)(const struct stencil *stencil, int column, int row, struct mask *mask);
    int effort; /* of that at worst, as a meter counts it, where it is far more than painting the tile */
};
