#include "draw/outline.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/excess.h"

/* A piece of curve that needs more lines than this is halved first, in case a half is out of sight. */
#define MAX_EVEN_STEPS 32
#define MAX_DEPTH 40
/* How far beyond the sheet an aliased edge stays whole. Fixed point reaches twice as far. */
#define ALIASED_MARGIN 500000

/* A shape of more edges is measured before it is kept. */
#define SURVEYED_EDGES 262144
/* So few edges can't reach the limit on their length. */
#define HARMLESS_EDGES (LIMIT_SHAPE_EDGE_PIXELS / (2 * LIMIT_CANVAS_SIDE))

/* Of the edges that were measured. */
struct survey {
    size_t count;
    int64_t length; /* in fixed point */
};

void outline_begin(struct outline *outline, const struct matrix *transform, bool aliased)
{
    outline->transform = transform;
    outline->tolerance = CURVE_TOLERANCE;
    outline->spread = (struct point){1, 1};
    if (transform) {
        outline->tolerance /= matrix_stretch(transform);
        outline->spread = (struct point){point_length((struct point){transform->a, transform->c}),
                                         point_length((struct point){transform->b, transform->d})};
    }
    outline->aliased = aliased;
    outline->first = outline->count;
    outline->bounds = (struct box){INT_MAX, INT_MAX, 0, 0};
}

static void measure_edges(struct outline *outline, struct survey *survey)
{
    struct box sheet = fixed_box_from(outline->view, outline->view);
    for (size_t i = outline->first; i < outline->count && outline_spend(outline, 5); i++) {
        struct edge edge = outline->edges[i];
        survey->length +=
            min_int(abs(edge.x1 - edge.x0), sheet.x1) + min_int(abs(edge.y1 - edge.y0), sheet.y1);
    }
    survey->count += outline->count - outline->first;
    if (!outline->error && survey->count > LIMIT_SHAPE_EDGES)
        outline->error = -EXCESS_EDGES;
    if (!outline->error && survey->length / FIXED_ONE > LIMIT_SHAPE_EDGE_PIXELS)
        outline->error = -EXCESS_EDGE_PIXELS;
}

/* Unlike budget_reserve it takes no more than is needed, and copies only the earlier shapes' edges. */
static void make_room(struct outline *outline, size_t count)
{
    size_t needed = outline->first + count;
    if (outline->error || needed <= outline->capacity)
        return;
    struct edge *edges = budget_alloc_array(outline->budget, needed, sizeof *edges);
    if (!edges) {
        outline->error = -ENOMEM;
        return;
    }
    memcpy(edges, outline->edges, outline->first * sizeof *edges);
    budget_free(outline->edges);
    outline->edges = edges;
    outline->capacity = needed;
}

void outline_gather(struct outline *outline, void (*trace)(struct outline *outline, const void *data),
                    const void *data)
{
    struct survey survey = {0};
    outline->survey = &survey;
    trace(outline, data);
    outline->survey = NULL;
    bool whole = survey.count == 0;
    if (!whole || outline->count - outline->first > HARMLESS_EDGES)
        measure_edges(outline, &survey);
    if (whole)
        return;
    outline->count = outline->first;
    make_room(outline, survey.count);
    if (!outline->error)
        trace(outline, data);
}

void outline_grow(struct outline *outline)
{
    if (!outline->error && outline->survey && outline->count - outline->first >= SURVEYED_EDGES) {
        measure_edges(outline, outline->survey);
        outline->count = outline->first;
        return;
    }
    if (!outline->error)
        outline->error = budget_reserve(outline->budget, &outline->edges, &outline->capacity,
                                        outline->count + 1, sizeof *outline->edges);
}

static inline void add_edge(struct outline *outline, struct point from, struct point to)
{
    outline_add_edge(
        outline, (struct edge){fixed_from(from.x), fixed_from(from.y), fixed_from(to.x), fixed_from(to.y)});
}

static bool in_view(struct rect view, struct point point)
{
    return point.x >= view.x0 && point.x <= view.x1 && point.y >= view.y0 && point.y <= view.y1;
}

/* Slides one end of a line along it, into the rows of the view. */
static struct point into_rows(struct rect view, struct point end, struct point other)
{
    double y = clamp_double(end.y, view.y0, view.y1);
    if (y == end.y)
        return end;
    return (struct point){end.x + (other.x - end.x) * ((y - end.y) / (other.y - end.y)), y};
}

/* The same into its columns. The line must reach them. */
static struct point into_columns(struct rect view, struct point end, struct point other)
{
    double x = clamp_double(end.x, view.x0, view.x1);
    if (x == end.x)
        return end;
    return (struct point){x, end.y + (other.y - end.y) * ((x - end.x) / (other.x - end.x))};
}

/* Parts above and below the view are dropped. Parts beside it still wind, so they run along its border. */
static __attribute__((noinline)) void add_clipped(struct outline *outline, struct point from, struct point to)
{
    struct rect view = outline->view;
    if (max_double(from.y, to.y) <= view.y0 || min_double(from.y, to.y) >= view.y1)
        return;
    if (outline->aliased)
        view = rect_grow(view, ALIASED_MARGIN);
    struct point start = into_rows(view, from, to), end = into_rows(view, to, from);
    struct point first = {clamp_double(start.x, view.x0, view.x1), start.y};
    struct point last = {clamp_double(end.x, view.x0, view.x1), end.y};
    if (first.x == last.x) {
        add_edge(outline, first, last);
        return;
    }
    struct point entry = into_columns(view, start, end), leave = into_columns(view, end, start);
    add_edge(outline, first, entry);
    add_edge(outline, entry, leave);
    add_edge(outline, leave, last);
}

void outline_line(struct outline *outline, struct point from, struct point to)
{
    if (!outline_spend(outline, 50))
        return;
    from = outline_place(outline, from);
    to = outline_place(outline, to);
    if (in_view(outline->view, from) && in_view(outline->view, to))
        add_edge(outline, from, to);
    else
        add_clipped(outline, from, to);
}

static struct rect view_with_margin(const struct outline *outline, double margin)
{
    struct point reach = point_scale(outline->spread, margin);
    struct rect view = outline->view;
    return (struct rect){view.x0 - reach.x, view.y0 - reach.y, view.x1 + reach.x, view.y1 + reach.y};
}

bool outline_hides(const struct outline *outline, struct point from, struct point to, double margin)
{
    struct rect view = view_with_margin(outline, margin);
    struct rect line = rect_between(outline_place(outline, from), outline_place(outline, to));
    return line.x1 < view.x0 || line.x0 > view.x1 || line.y1 < view.y0 || line.y0 > view.y1;
}

struct range outline_near(const struct outline *outline, struct point from, struct point to, double margin)
{
    return line_within(outline_place(outline, from), outline_place(outline, to),
                       view_with_margin(outline, margin));
}

struct range outline_abreast(const struct outline *outline, struct point from, struct point to)
{
    struct point along = point_subtract(to, from), across = {-along.y, along.x};
    if (outline->transform) {
        along = matrix_apply_linear(outline->transform, along);
        across = matrix_apply_linear(outline->transform, across);
    }
    struct rect view = outline->view;
    struct point middle = {(view.x0 + view.x1) / 2, (view.y0 + view.y1) / 2};
    double area = point_cross(along, across);
    double t = point_cross(point_subtract(middle, outline_place(outline, from)), across) / area;
    double reach =
        ((view.x1 - middle.x) * fabs(across.y) + (view.y1 - middle.y) * fabs(across.x)) / fabs(area);
    return (struct range){t - reach, t + reach};
}

void outline_flatten(struct outline *outline, const struct curve *curve, double margin,
                     void (*visit)(void *data, const struct piece *piece), void *data)
{
    /* A stack of where the parts still to do end. Each begins where the one before it ended. */
    double ends[MAX_DEPTH] = {1};
    struct piece piece = {.to = curve->from};

    for (int depth = 1; depth > 0 && outline_spend(outline, 50);) {
        double t = piece.end, end = ends[depth - 1], range = end - t, bulge = curve->bulge * range * range;
        struct point to = curve_point(curve, end);
        bool hidden = outline_hides(outline, piece.to, to, bulge + margin);
        double needed = hidden ? 1 : sqrt(bulge / outline->tolerance);
        if (needed > MAX_EVEN_STEPS && depth < MAX_DEPTH) {
            ends[depth++] = t + range / 2;
            continue;
        }

        int steps = (int)ceil(min_double(needed, MAX_EVEN_STEPS));
        for (int i = 1; i < steps; i++) {
            double next = t + range * i / steps;
            piece = (struct piece){piece.end, next, piece.to, curve_point(curve, next), hidden};
            visit(data, &piece);
        }
        piece = (struct piece){piece.end, end, piece.to, to, hidden};
        visit(data, &piece);
        depth--;
    }
}

static void add_chord(void *outline, const struct piece *piece)
{
    outline_line(outline, piece->from, piece->to);
}

void outline_curve(struct outline *outline, const struct curve *curve)
{
    outline_flatten(outline, curve, 0, add_chord, outline);
}

void outline_round_box(struct outline *outline, struct rect core, double radius, bool reversed)
{
    const struct point corners[4] = {
        {core.x1, core.y1}, {core.x0, core.y1}, {core.x0, core.y0}, {core.x1, core.y0}};
    struct curve arcs[4];
    for (int i = 0; i < 4; i++) {
        arcs[i] = reversed ? curve_circular(corners[3 - i], radius, (4 - i) * M_PI_2, -M_PI_2)
                           : curve_circular(corners[i], radius, i * M_PI_2, M_PI_2);
    }
    for (int i = 0; i < 4; i++) {
        outline_curve(outline, &arcs[i]);
        outline_line(outline, arcs[i].to, arcs[(i + 1) % 4].from);
    }
}
