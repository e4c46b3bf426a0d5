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
    /*
     * May be NULL. The first pixel of any box in rows that last as the shader does, or NULL if it must shade.
     */
    const uint32_t *(*lend)(const struct shader *shader, struct box pixels, int *stride);
};

struct paint {
    uint32_t color;              /* premultiplied; with a shader, white faded to the shader's opacity */
    const struct shader *shader; /* or NULL */
};

/* A paint of all zeros is no paint at all. This one is there, so BLEND_SOURCE clears with it. */
extern const struct shader shader_transparent;
#define PAINT_TRANSPARENT ((struct paint){0, &shader_transparent})

static inline struct paint paint_of_color(uint32_t color)
{
    return color ? (struct paint){color} : PAINT_TRANSPARENT;
}

/* Whether painting with it may change anything. */
static inline bool paint_counts(struct paint paint, enum blend blend)
{
    return paint.color != 0 || (blend == BLEND_SOURCE && paint.shader);
}

static inline bool paint_visible(struct paint paint)
{
    return paint.color != 0;
}

static inline bool paint_opaque(struct paint paint)
{
    return paint.color >> 24 == 255 && (!paint.shader || paint.shader->opaque);
}

/* Whether a pixel that is fully covered becomes the paint's. */
static inline bool paint_replaces(struct paint paint, enum blend blend)
{
    return blend == BLEND_SOURCE || (blend == BLEND_OVER && paint_opaque(paint));
}

/* `opacity` is 0 to 255. */
static inline struct paint paint_fade(struct paint paint, uint32_t opacity)
{
    return opacity == 255 ? paint : (struct paint){pixel_scale(paint.color, opacity), paint.shader};
}

/*
 * Blends a colour into a pixel that a shape covers to `level` of 255. This defines what the kernels do. Each
 * mode is that of a browser's canvas where the level is 255, and changes nothing where it is 0.
 */
uint32_t pixel_blend(enum blend blend, uint32_t above, uint32_t level, uint32_t below);
