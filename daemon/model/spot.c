#include "model/spot.h"

#include "model/fade.h"
#include "pixel/bounds.h"

#define FARTHEST (1 << 30)
/* The largest sheet is then a sixteenth of a pixel wide. */
#define LEAST_SCALE 0x1p-18

static struct rect rect_of_box(struct box box)
{
    return (struct rect){box.x0, box.y0, box.x1, box.y1};
}

static struct point rect_centre(struct rect rect)
{
    return (struct point){(rect.x0 + rect.x1) / 2, (rect.y0 + rect.y1) / 2};
}

static struct rect rect_union(struct rect a, struct rect b)
{
    if (rect_empty(a) || rect_empty(b))
        return rect_empty(a) ? b : a;
    return (struct rect){min_double(a.x0, b.x0), min_double(a.y0, b.y0), max_double(a.x1, b.x1),
                         max_double(a.y1, b.y1)};
}

static int bounded(double value)
{
    return (int)clamp_double(value, -FARTHEST + 1, FARTHEST - 1);
}

struct box box_transform(const struct matrix *m, struct box box)
{
    if (box_empty(box))
        return (struct box){0};
    struct rect rect = rect_of_box(box);
    struct point centre = matrix_apply(m, rect_centre(rect));
    double width = rect.x1 - rect.x0, height = rect.y1 - rect.y0;
    double across = (fabs(m->a) * width + fabs(m->c) * height) / 2,
           down = (fabs(m->b) * width + fabs(m->d) * height) / 2;
    return (struct box){bounded(floor(centre.x - across)), bounded(floor(centre.y - down)),
                        bounded(ceil(centre.x + across)), bounded(ceil(centre.y + down))};
}

struct box spot_sheet_clip(struct size layer, const struct look_sheet *sheet)
{
    struct box own =
        box_move((struct box){0, 0, sheet->sheet->width, sheet->sheet->height}, sheet->x, sheet->y);
    return box_intersect(box_intersect(own, sheet->clip), (struct box){0, 0, layer.width, layer.height});
}

struct box spot_sheet_drawn(const struct layer_state *state, struct size layer,
                            const struct look_sheet *sheet)
{
    bool still = sheet->sheet != state->scene_pixels && !sheet->fills_clip;
    return box_intersect(still ? sheet_bounds(sheet->sheet) : sheet->clip,
                         (struct box){0, 0, layer.width, layer.height});
}

static struct box own_drawn(const struct layer_state *state, struct size size, int64_t time)
{
    struct look_sheet sheets[LOOK_MAX_SHEETS];
    struct box drawn = {0};
    for (int i = look_sheets(state, time, sheets); i-- > 0;)
        drawn = box_union(drawn, spot_sheet_drawn(state, size, &sheets[i]));
    return drawn;
}

static struct rect during_fade(const struct fade *fade, struct rect to, int64_t time)
{
    if (!fade_runs(fade, time) || rect_empty(fade->bounds))
        return to;
    struct rect from = fade->bounds;
    double share = fade_progress(fade, time);
    return rect_empty(to) ? from
                          : (struct rect){tween_mix(from.x0, to.x0, share), tween_mix(from.y0, to.y0, share),
                                          tween_mix(from.x1, to.x1, share), tween_mix(from.y1, to.y1, share)};
}

static struct rect child_drawn(const struct layer *child, struct size parent, struct moment moment)
{
    struct layer_keys keys = look_keys(&child->now, parent, moment.looks);
    if (!keys.visible)
        return (struct rect){0};
    struct box place = layer_keys_place(&keys, parent);
    struct rect drawn = spot_drawn(child, (struct size){box_width(place), box_height(place)}, moment);
    struct point centre = point_add(rect_centre(drawn), (struct point){place.x0, place.y0});
    double across = (drawn.x1 - drawn.x0) / 2 * keys.scale, down = (drawn.y1 - drawn.y0) / 2 * keys.scale;
    return (struct rect){centre.x - across, centre.y - down, centre.x + across, centre.y + down};
}

struct rect spot_drawn(const struct layer *layer, struct size size, struct moment moment)
{
    const struct layer_state *state = &layer->now;
    struct rect drawn =
        during_fade(state->fades[FADE_OWN], rect_of_box(own_drawn(state, size, moment.looks)), moment.fades);
    struct siblings siblings = siblings_in(layer, moment.fades);
    for (const struct layer *child; (child = siblings_next(&siblings));)
        drawn = rect_union(drawn, child_drawn(child, size, moment));
    return during_fade(state->fades[FADE_ALL], drawn, moment.fades);
}

struct box spot_bounds(const struct spot *spot)
{
    struct box own = box_move(own_drawn(&spot->layer->now, spot->size, spot->moment.looks), spot->x, spot->y);
    struct box bounds = {0};
    if (!spot_vanishes(spot))
        bounds = box_intersect(box_transform(&spot->space.to_display, own), spot->limit);
    const struct layer *child;
    list_each (child, &spot->layer->children, link) {
        struct spot inner;
        if (spot_of_child(spot, child, &inner))
            bounds = box_union(bounds, spot_bounds(&inner));
    }
    return bounds;
}

bool spot_vanishes(const struct spot *spot)
{
    const struct matrix *m = &spot->space.to_display;
    return m->a * m->d - m->b * m->c < LEAST_SCALE * LEAST_SCALE;
}

struct spot spot_of_screen(const struct layer *root, struct box display, struct box screen, int64_t time)
{
    struct size size = root->now.made_for;
    struct box shown = size_fit(size, screen);
    struct spot spot = {.moment = {time, time},
                        .size = size,
                        .space = {MATRIX_IDENTITY},
                        .limit = box_intersect(shown, display),
                        .opacity = 1,
                        .opaque = true,
                        .settled = true};
    if (box_width(shown) == size.width && box_height(shown) == size.height) {
        spot.x = shown.x0;
        spot.y = shown.y0;
        return spot;
    }
    struct matrix fit = {.a = (double)box_width(shown) / size.width,
                         .d = (double)box_height(shown) / size.height,
                         .e = shown.x0,
                         .f = shown.y0};
    spot.space = (struct space){fit, root, {0, 0, size.width, size.height}};
    return spot;
}

/* A quarter turn takes pixels to pixels, even if the pivot has to give way by half of one for that. */
static struct matrix turning(struct point pivot, double scale, double degrees)
{
    bool quarters = fmod(degrees, 90) == 0;
    double cosine = cos(degrees * (M_PI / 180)), sine = sin(degrees * (M_PI / 180));
    cosine = scale * (quarters ? round(cosine) : cosine);
    sine = scale * (quarters ? round(sine) : sine);
    struct matrix m = {cosine, sine, -sine, cosine, 0, 0};
    struct point shift = point_subtract(pivot, matrix_apply(&m, pivot));
    m.e = quarters && scale == 1 ? floor(shift.x + 0.5) : shift.x;
    m.f = quarters && scale == 1 ? floor(shift.y + 0.5) : shift.y;
    return m;
}

/* Undoes rounding errors, so that transforms that cancel each other are exact. */
static double settle(double value)
{
    double whole = floor(value + 0.5);
    return fabs(value - whole) < 1e-11 ? whole : value;
}

static void transform(struct spot *spot, double scale, double degrees)
{
    struct point pivot = rect_centre(spot_drawn(spot->layer, spot->size, spot->moment));
    struct matrix own = turning(pivot, scale, degrees);
    own.e += spot->x;
    own.f += spot->y;
    struct matrix m = matrix_multiply(&spot->space.to_display, &own);
    m = (struct matrix){settle(m.a), settle(m.b), settle(m.c), settle(m.d), settle(m.e), settle(m.f)};
    spot->space = (struct space){m, spot->layer};
    spot->x = spot->y = 0;
}

bool spot_of_child(const struct spot *parent, const struct layer *child, struct spot *spot)
{
    const struct layer_state *state = &child->now;
    if (!state->exists)
        return false;
    struct layer_keys keys = look_keys(state, parent->size, parent->moment.looks);
    if (state->fades[FADE_AWAY])
        keys.opacity *= 1 - fade_progress(state->fades[FADE_AWAY], parent->moment.fades);
    if (!keys.visible || keys.opacity * 255 < 0.5 || keys.scale <= 0)
        return false;

    struct box place = layer_keys_place(&keys, parent->size);
    *spot = *parent;
    spot->layer = child;
    spot->size = (struct size){box_width(place), box_height(place)};
    spot->x += place.x0;
    spot->y += place.y0;
    spot->opacity = keys.opacity;
    spot->opaque &= keys.opacity >= 1;
    spot->settled &= !fades_run(state, spot->moment.fades);
    double degrees = keys.rotate == 0 ? 0 : fmod(keys.rotate, 360);
    if (keys.scale != 1 || degrees != 0)
        transform(spot, keys.scale, degrees);
    return true;
}

bool spot_of_layer(const struct tree *tree, const struct layer *layer, int64_t time, struct spot *spot)
{
    struct box screen = {0, 0, tree->width, tree->height};
    struct spot parent;
    if (!layer->parent)
        parent = spot_of_screen(layer, screen, screen, time);
    else if (!spot_of_layer(tree, layer->parent, time, &parent))
        return false;
    return spot_of_child(&parent, layer, spot);
}

struct siblings siblings_on(const struct tree *tree, int64_t time)
{
    return (struct siblings){&tree->roots, &tree->ghosts, tree->roots.next, tree->ghosts.next, time};
}

struct siblings siblings_in(const struct layer *parent, int64_t time)
{
    return (struct siblings){&parent->children, &parent->ghosts, parent->children.next, parent->ghosts.next,
                             time};
}

const struct layer *siblings_next(struct siblings *siblings)
{
    while (siblings->layer != siblings->layers || siblings->ghost != siblings->ghosts) {
        bool ghost = siblings->layer == siblings->layers ||
                     (siblings->ghost != siblings->ghosts &&
                      layer_lies_above(container_of(siblings->layer, struct layer, link),
                                       container_of(siblings->ghost, struct layer, link)));
        const struct list **at = ghost ? &siblings->ghost : &siblings->layer;
        const struct layer *layer = container_of(*at, struct layer, link);
        *at = (*at)->next;
        if (ghost ? fade_runs(layer->now.fades[FADE_AWAY], siblings->time) : layer->now.exists)
            return layer;
    }
    return NULL;
}
