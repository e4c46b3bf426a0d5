#include "draw/paint.h"

#include <string.h>

#include "pixel/sheet.h"

static void shade_transparent(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    memset(tile, 0, TILE_PIXELS * sizeof *tile);
}

const struct shader shader_transparent = {shade_transparent};

static int div255(int value)
{
    return (value + 127) / 255;
}

/* `above` and its alpha are already scaled by the level. */
static int blend_channel(enum blend blend, int above, int above_alpha, int level, int below, int below_alpha)
{
    switch (blend) {
    case BLEND_OVER:
        return above + div255(below * (255 - above_alpha));
    case BLEND_SOURCE:
        return above + div255(below * (255 - level));
    case BLEND_ERASE:
        return div255(below * (255 - above_alpha));
    case BLEND_ADD:
        return above + below;
    case BLEND_SCREEN:
        return above + div255(below * (255 - above));
    case BLEND_MULTIPLY:
        break;
    }
    above = min_int(above, above_alpha);
    below = min_int(below, below_alpha);
    return div255(above * (255 - below_alpha + below) + below * (255 - above_alpha));
}

uint32_t pixel_blend(enum blend blend, uint32_t above, uint32_t level, uint32_t below)
{
    above = pixel_scale(above, level);
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        int channel = blend_channel(blend, (int)(above >> shift & 255), (int)(above >> 24), (int)level,
                                    (int)(below >> shift & 255), (int)(below >> 24));
        result |= (uint32_t)min_int(channel, 255) << shift;
    }
    return result;
}
