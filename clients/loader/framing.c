#include "clients/loader/framing.h"

#include <math.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"
#include "protocol/placement.h"

enum {
    /* For a layer of unknown size. A raster image gets twice this, as it is never enlarged to fill it. */
    GUESSED_WIDTH = 1920,
    GUESSED_HEIGHT = 1080,
    /* Under an extreme transform, what is in view can only be bounded loosely. This many layers' worth is
       sent. */
    MOST_LAYERS = 16,
};

static bool depends_on_layer(const struct rasterd_placement *keys)
{
    return keys->x.unit == RASTERD_UNIT_PERCENT || keys->y.unit == RASTERD_UNIT_PERCENT ||
           keys->w.unit == RASTERD_UNIT_PERCENT || keys->h.unit == RASTERD_UNIT_PERCENT ||
           (keys->fit != RASTERD_FIT_NONE && !keys->w.unit && !keys->h.unit);
}

/* Bounds what the transform brings into the layer. */
static struct edges in_view(const struct framing *framing)
{
    const double *m = framing->matrix, far = LIMIT_COORDINATE / 2;
    struct edges everything = {-far, -far, far, far}, view = {far, far, -far, -far};
    double determinant = m[0] * m[3] - m[1] * m[2];
    if (!isnormal(determinant))
        return view;
    if (!framing->width)
        return everything;
    for (int corner = 0; corner < 4; corner++) {
        double x = (corner & 1 ? framing->width : 0) - m[4], y = (corner & 2 ? framing->height : 0) - m[5];
        double u = (m[3] * x - m[2] * y) / determinant, v = (m[0] * y - m[1] * x) / determinant;
        view = (struct edges){fmin(view.x0, floor(u)), fmin(view.y0, floor(v)), fmax(view.x1, ceil(u)),
                              fmax(view.y1, ceil(v))};
    }
    return edges_intersect(view, everything);
}

static bool within_limits(struct outline outline)
{
    return outline.width <= LIMIT_IMAGE_SIDE && outline.height <= LIMIT_IMAGE_SIDE;
}

static double area(struct window window)
{
    return (double)window.columns * window.rows;
}

/* The part of the image that lies at `seen`, with a pixel for each one of the layer's. */
static struct window window_at(const struct framing *framing, struct outline outline, struct edges whole,
                               struct edges seen)
{
    const double *m = framing->matrix;
    double columns = fmin((seen.x1 - seen.x0) * hypot(m[0], m[1]), LIMIT_IMAGE_SIDE);
    double rows = fmin((seen.y1 - seen.y0) * hypot(m[2], m[3]), LIMIT_IMAGE_SIDE);
    double most = MOST_LAYERS * fmax(framing->width * framing->height, GUESSED_WIDTH * GUESSED_HEIGHT);
    double shrink = fmin(1, sqrt(most / (columns * rows)));
    double across = whole.x1 - whole.x0, down = whole.y1 - whole.y0;
    return (struct window){
        .x = (seen.x0 - whole.x0) * outline.width / across,
        .y = (seen.y0 - whole.y0) * outline.height / down,
        .width = (seen.x1 - seen.x0) * outline.width / across,
        .height = (seen.y1 - seen.y0) * outline.height / down,
        .columns = (int)fmax(1, round(columns * shrink)),
        .rows = (int)fmax(1, round(rows * shrink)),
        .nearest = framing->keys.filter == RASTERD_FILTER_NEAREST,
    };
}

static void stretch_over(struct rasterd_placement *keys, struct edges place)
{
    keys->x = RASTERD_PX(place.x0);
    keys->y = RASTERD_PX(place.y0);
    keys->w = RASTERD_PX(place.x1 - place.x0);
    keys->h = RASTERD_PX(place.y1 - place.y0);
    keys->fit = RASTERD_FIT_STRETCH;
}

static struct window choose_seen(struct framing *framing, struct outline outline)
{
    struct rasterd_placement *keys = &framing->keys;
    struct placement place = placement_resolve(keys, framing->matrix, framing->width, framing->height,
                                               outline.width, outline.height);
    struct edges seen = edges_intersect(place.shown, in_view(framing));
    if (edges_empty(seen)) {
        stretch_over(keys, (struct edges){0});
        return (struct window){0, 0, 1, 1, 1, 1, true};
    }

    struct window window = window_at(framing, outline, place.whole, seen);
    if (!outline.vector && within_limits(outline) && outline.width * outline.height <= area(window))
        return window_whole(outline, outline.width, outline.height);

    struct edges lands =
        placement_resolve(keys, framing->matrix, framing->width, framing->height, window.columns, window.rows)
            .whole;
    if (lands.x0 != seen.x0 || lands.y0 != seen.y0 || lands.x1 != seen.x1 || lands.y1 != seen.y1)
        stretch_over(keys, seen);
    return window;
}

/* The whole image in its own shape, which the keys put in the right place in any layer. */
static struct window choose_for_any_layer(const struct framing *framing, struct outline outline)
{
    if (framing->keys.fit == RASTERD_FIT_NONE) {
        if (!within_limits(outline))
            fail(framing->label, "it is over %d pixels a side, so fit=none needs --size", LIMIT_IMAGE_SIDE);
        return window_whole(outline, outline.width, outline.height);
    }
    const double *m = framing->matrix, zoom = outline.vector ? 1 : 2;
    struct edges whole = placement_resolve(&framing->keys, m, zoom * GUESSED_WIDTH, zoom * GUESSED_HEIGHT,
                                           outline.width, outline.height)
                             .whole;
    double scale = fmax((whole.x1 - whole.x0) * hypot(m[0], m[1]) / outline.width,
                        (whole.y1 - whole.y0) * hypot(m[2], m[3]) / outline.height);
    scale = fmin(scale, outline.vector ? LIMIT_IMAGE_SIDE / fmax(outline.width, outline.height) : 1);
    struct window window = window_whole(outline, outline.width * scale, outline.height * scale);
    window.nearest = framing->keys.filter == RASTERD_FILTER_NEAREST;
    return window;
}

struct window framing_choose(void *context, struct outline outline)
{
    struct framing *framing = context;
    if (framing->keys.fit == RASTERD_FIT_NONE) {
        outline.width = ceil(outline.width);
        outline.height = ceil(outline.height);
    }
    return framing->width || !depends_on_layer(&framing->keys) ? choose_seen(framing, outline)
                                                               : choose_for_any_layer(framing, outline);
}
