/* What a shape is coloured with. */
#pragma once

#include <stdbool.h>

#include "pixel/spans.h"

struct paint {
    uint32_t color; /* premultiplied */
};

static inline bool paint_visible(struct paint paint)
{
    return paint.color != 0;
}

/* `opacity` is 0 to 255. */
static inline struct paint paint_fade(struct paint paint, uint32_t opacity)
{
    return opacity == 255 ? paint : (struct paint){pixel_scale(paint.color, opacity)};
}
