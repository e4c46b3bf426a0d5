/*
 * Shows a picture at another size: interpolated when it is enlarged, averaged by area when it is reduced. Its
 * edges stay sharp, so an opaque picture stays opaque. A pixel's value doesn't depend on the box it is asked
 * in.
 */
#pragma once

#include "model/layer.h"

struct scaling {
    struct size from; /* all zeros for a picture that isn't scaled */
    struct box to;
};

static inline bool scaling_active(struct scaling scaling)
{
    return scaling.from.width;
}

static inline bool scaling_equal(struct scaling a, struct scaling b)
{
    return a.from.width == b.from.width && a.from.height == b.from.height && box_equal(a.to, b.to);
}

/* Where a box of the picture has an effect. An inactive scaling gives the box itself. */
struct box scaling_reach(struct scaling scaling, struct box source);
/* The pixels of the picture that a box within `to` is made from. For one pixel that is at most a tile's size.
 */
struct box scaling_source(struct scaling scaling, struct box box);

/* Both blocks are at most a tile's size and have rows TILE_SIZE apart. `from` holds scaling_source(box). */
void scaling_resample(struct scaling scaling, struct box box, const uint32_t *from, uint32_t *to);
