#include "protocol/placement.h"

#include <math.h>

/* How many steps of the grid make one unit, across and down. */
struct grid {
    double x, y;
};

static double steps_for(double dx, double dy)
{
    return fmax(1, fmin(ceil(hypot(dx, dy) - 1e-6), 1e9));
}

static struct edges in_units(struct edges edges, struct grid grid)
{
    return (struct edges){edges.x0 / grid.x, edges.y0 / grid.y, edges.x1 / grid.x, edges.y1 / grid.y};
}

static double whole(double pixels)
{
    return floor(pixels + 0.5);
}

/* The picture's size and the result are in steps of the grid. */
static struct edges find_box(const struct rasterd_placement *keys, struct grid grid, double layer_width,
                             double layer_height, double width, double height)
{
    double x = length_resolve(keys->x, layer_width), y = length_resolve(keys->y, layer_height);
    double w = length_resolve(keys->w, layer_width), h = length_resolve(keys->h, layer_height);
    struct edges box = {whole(x * grid.x), whole(y * grid.y), whole((x + w) * grid.x),
                        whole((y + h) * grid.y)};
    if (keys->fit == RASTERD_FIT_NONE) {
        box.x1 = keys->w.unit ? box.x1 : box.x0 + width;
        box.y1 = keys->h.unit ? box.y1 : box.y0 + height;
    } else if (!keys->w.unit && !keys->h.unit) {
        box.x1 = layer_width * grid.x;
        box.y1 = layer_height * grid.y;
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

struct placement placement_resolve(const struct rasterd_placement *keys, const double matrix[6],
                                   double layer_width, double layer_height, double width, double height)
{
    struct grid grid = {steps_for(matrix[0], matrix[1]), steps_for(matrix[2], matrix[3])};
    width *= grid.x;
    height *= grid.y;
    struct edges box = find_box(keys, grid, layer_width, layer_height, width, height);
    struct edges picture = fit_in(box, keys, width, height);
    return (struct placement){in_units(picture, grid), in_units(edges_intersect(box, picture), grid)};
}

struct edges edges_intersect(struct edges a, struct edges b)
{
    return (struct edges){fmax(a.x0, b.x0), fmax(a.y0, b.y0), fmin(a.x1, b.x1), fmin(a.y1, b.y1)};
}
