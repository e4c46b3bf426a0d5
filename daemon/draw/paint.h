/* What a shape is coloured with. */
#pragma once

#include <stdbool.h>

#include "base/box.h"
#include "pixel/spans.h"

enum blend { BLEND_OVER, BLEND_SOURCE, BLEND_ERASE, BLEND_ADD, BLEND_MULTIPLY, BLEND_SCREEN };

/* Colours that vary from pixel to pixel. Embedded in its maker's struct, and constant once it is used. */
struct shader {
    /*
     * Gives the premultiplied colours of a box of the sheet that lies within one tile. `tile` is scratch
     * memory laid out like that tile, of which it may write any part. Any thread may call it.
     */
    void (*shade)(const struct shader *shader, struct box pixels, uint32_t *tile);
    bool opaque;
};

struct paint {
    uint32_t color;              /* premultiplied; with a shader, white faded to the shader's opacity */
    const struct shader *shader; /* or NULL */
};

static inline bool paint_visible(struct paint paint)
{
    return paint.color != 0;
}

/* `opacity` is 0 to 255. */
static inline struct paint paint_fade(struct paint paint, uint32_t opacity)
{
    return opacity == 255 ? paint : (struct paint){pixel_scale(paint.color, opacity), paint.shader};
}
