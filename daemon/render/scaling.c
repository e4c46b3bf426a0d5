#include "render/scaling.h"

#include <math.h>

/* The weights of a pixel's taps add up to this, so that a channel's sum fits in 16 bits. */
#define ONE 256
/* Past this reduction only the middle of each pixel's area is averaged. */
#define WIDEST (TILE_SIZE - 2)

/* One direction of a scaling. */
struct axis {
    int source_size, origin;
    double step; /* source pixels to one shown */
};

/* A shown pixel is the mean of the source over this interval. One source pixel wide, that is interpolation.
 */
struct window {
    double low, high;
};

struct taps {
    int first, count;
    uint16_t weights[TILE_SIZE];
};

static struct axis horizontal(struct scaling scaling)
{
    return (struct axis){scaling.from.width, scaling.to.x0,
                         (double)scaling.from.width / box_width(scaling.to)};
}

static struct axis vertical(struct scaling scaling)
{
    return (struct axis){scaling.from.height, scaling.to.y0,
                         (double)scaling.from.height / box_height(scaling.to)};
}

static struct window window_of(struct axis axis, int pixel)
{
    double centre = (pixel - axis.origin + 0.5) * axis.step;
    double half = axis.step < 1 ? 0.5 : axis.step > WIDEST ? WIDEST / 2.0 : axis.step / 2;
    return (struct window){centre > half ? centre - half : 0,
                           centre + half < axis.source_size ? centre + half : axis.source_size};
}

struct box scaling_source(struct scaling scaling, struct box box)
{
    struct axis x = horizontal(scaling), y = vertical(scaling);
    return (struct box){(int)window_of(x, box.x0).low, (int)window_of(y, box.y0).low,
                        (int)ceil(window_of(x, box.x1 - 1).high), (int)ceil(window_of(y, box.y1 - 1).high)};
}

struct box scaling_reach(struct scaling scaling, struct box source)
{
    if (!scaling_active(scaling) || box_empty(source))
        return source;
    struct axis x = horizontal(scaling), y = vertical(scaling);
    struct box reach = {(int)floor((source.x0 - 1) / x.step), (int)floor((source.y0 - 1) / y.step),
                        (int)ceil((source.x1 + 1) / x.step), (int)ceil((source.y1 + 1) / y.step)};
    return box_intersect(box_move(reach, x.origin, y.origin), scaling.to);
}

static void find_taps(struct axis axis, int pixel, struct taps *taps)
{
    struct window window = window_of(axis, pixel);
    taps->first = (int)window.low;
    taps->count = (int)ceil(window.high) - taps->first;
    double per_pixel = ONE / (window.high - window.low);
    int given = 0;
    for (int i = 0; i < taps->count; i++) {
        int so_far = i + 1 < taps->count ? (int)((taps->first + i + 1 - window.low) * per_pixel + 0.5) : ONE;
        taps->weights[i] = (uint16_t)(so_far - given);
        given = so_far;
    }
}

/* Filters `lines` lines at once, two channels to a word. Taps lie `along` apart, and lines `across`. */
static inline void filter(const struct taps *taps, const uint32_t *from, uint32_t *to, int lines, int along,
                          int across)
{
    uint32_t even[TILE_SIZE], odd[TILE_SIZE];
    for (int line = 0; line < lines; line++)
        even[line] = odd[line] = 0x800080;
    for (int tap = 0; tap < taps->count; tap++, from += along) {
        uint32_t weight = taps->weights[tap];
        for (int line = 0; line < lines; line++) {
            even[line] += (from[line * across] & 0xff00ff) * weight;
            odd[line] += (from[line * across] >> 8 & 0xff00ff) * weight;
        }
    }
    for (int line = 0; line < lines; line++)
        to[line * across] = (even[line] >> 8 & 0xff00ff) | (odd[line] & 0xff00ff00);
}

void scaling_resample(struct scaling scaling, struct box box, const uint32_t *from, uint32_t *to)
{
    struct box source = scaling_source(scaling, box);
    struct axis across = horizontal(scaling), down = vertical(scaling);
    uint32_t between[TILE_PIXELS];
    struct taps taps;
    for (int x = box.x0; x < box.x1; x++) {
        find_taps(across, x, &taps);
        filter(&taps, from + taps.first - source.x0, between + x - box.x0, box_height(source), 1, TILE_SIZE);
    }
    for (int y = box.y0; y < box.y1; y++, to += TILE_SIZE) {
        find_taps(down, y, &taps);
        filter(&taps, between + (taps.first - source.y0) * TILE_SIZE, to, box_width(box), TILE_SIZE, 1);
    }
}
