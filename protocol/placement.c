#include "protocol/placement.h"

#include <math.h>

static double whole(double pixels)
{
    return floor(pixels + 0.5);
}

static struct edges find_box(const struct rasterd_placement *keys, double layer_width, double layer_height,
                             double width, double height)
{
    double x = length_resolve(keys->x, layer_width), y = length_resolve(keys->y, layer_height);
    double w = length_resolve(keys->w, layer_width), h = length_resolve(keys->h, layer_height);
    struct edges box = {whole(x), whole(y), whole(x + w), whole(y + h)};
    if (keys->fit == RASTERD_FIT_NONE) {
        box.x1 = keys->w.unit ? box.x1 : box.x0 + width;
        box.y1 = keys->h.unit ? box.y1 : box.y0 + height;
    } else if (!keys->w.unit && !keys->h.unit) {
        box.x1 = layer_width;
        box.y1 = layer_height;
    } else if (!keys->w.unit) {
        box.x1 = box.x0 + fmax(1, whole((box.y1 - box.y0) * width / height));
    } else if (!keys->h.unit) {
        box.y1 = box.y0 + fmax(1, whole((box.x1 - box.x0) * height / width));
    }
    return box;
}

static struct edges fit_in(struct edges box, const struct rasterd_placement *keys, double width,
                           double height)
{
    if (keys->fit == RASTERD_FIT_NONE)
        return (struct edges){box.x0, box.y0, box.x0 + width, box.y0 + height};
    if (keys->fit == RASTERD_FIT_STRETCH || !keys->w.unit != !keys->h.unit)
        return box;

    double across = (box.x1 - box.x0) / width, down = (box.y1 - box.y0) / height;
    double scale = keys->fit == RASTERD_FIT_COVER ? fmax(across, down) : fmin(across, down);
    width = fmax(1, whole(width * scale));
    height = fmax(1, whole(height * scale));
    double x = floor((box.x0 + box.x1 - width) / 2), y = floor((box.y0 + box.y1 - height) / 2);
    return (struct edges){x, y, x + width, y + height};
}

struct placement placement_resolve(const struct rasterd_placement *keys, double layer_width,
                                   double layer_height, double width, double height)
{
    struct edges box = find_box(keys, layer_width, layer_height, width, height);
    struct edges picture = fit_in(box, keys, width, height);
    return (struct placement){picture, edges_intersect(box, picture)};
}

struct edges edges_intersect(struct edges a, struct edges b)
{
    return (struct edges){fmax(a.x0, b.x0), fmax(a.y0, b.y0), fmin(a.x1, b.x1), fmin(a.y1, b.y1)};
}
