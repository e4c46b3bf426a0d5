#include "server/widgets/contrast.h"

#include "pixel/sheet.h"

enum { SAMPLES_ACROSS = 17, SAMPLES_DOWN = 7 };

/* Of a premultiplied colour over a grey. */
static double luminance(uint32_t color, double grey)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double beneath = grey * (255 - (color >> 24)), sum = 0;
    for (int channel = 0; channel < 3; channel++) {
        double value = ((color >> (8 * channel) & 255) + beneath) / 255;
        sum += weights[channel] * (value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
    }
    return sum;
}

static uint32_t color_at(const struct canvas *canvas, struct paint paint, struct point at)
{
    if (!paint.shader || !paint.color)
        return paint.color;
    int x = (int)fmin(fmax(at.x, 0), canvas->width - 1), y = (int)fmin(fmax(at.y, 0), canvas->height - 1);
    _Alignas(64) uint32_t tile[TILE_PIXELS];
    paint.shader->shade(paint.shader, (struct box){x, y, x + 1, y + 1}, tile);
    return pixel_scale(tile[y % TILE_SIZE * TILE_SIZE + x % TILE_SIZE], paint.color >> 24);
}

struct contrast contrast_on(const struct canvas *canvas, const struct style *style, struct rect area)
{
    double darkest = 1, lightest = 0;
    for (int row = 0; row < SAMPLES_DOWN; row++) {
        for (int column = 0; column < SAMPLES_ACROSS; column++) {
            struct point at = {area.x0 + (area.x1 - area.x0) * (column + 0.5) / SAMPLES_ACROSS,
                               area.y0 + (area.y1 - area.y0) * (row + 0.5) / SAMPLES_DOWN};
            uint32_t color = color_at(canvas, style->fill, matrix_apply(&style->transform, at));
            darkest = min_double(darkest, luminance(color, 0));
            lightest = max_double(lightest, luminance(color, 1));
            if (!style->fill.shader)
                break;
        }
    }
    return (struct contrast){.white = 1.05 / (lightest + 0.05), .black = (darkest + 0.05) / 0.05};
}
