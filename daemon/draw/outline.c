#include "draw/outline.h"

#include <limits.h>

/* A piece of curve that needs more lines than this is halved first, in case a half is out of sight. */
#define MAX_EVEN_STEPS 32
#define MAX_DEPTH 40

void outline_begin(struct outline *outline)
{
    outline->first = outline->count;
    outline->bounds = (struct box){INT_MAX, INT_MAX, 0, 0};
}

bool outline_spend(struct outline *outline, int effort)
{
    if (!outline->error)
        outline->error = meter_add(&outline->meter, effort);
    return !outline->error;
}

static void add_edge(struct outline *outline, struct point from, struct point to)
{
    struct edge edge = {fixed_from(from.x), fixed_from(from.y), fixed_from(to.x), fixed_from(to.y)};
    if (edge.y0 == edge.y1)
        return;
    if (outline->count == outline->capacity && !outline->error)
        outline->error = budget_reserve(outline->budget, &outline->edges, &outline->capacity,
                                        outline->count + 1, sizeof edge);
    if (outline->error)
        return;

    outline->edges[outline->count++] = edge;
    struct box *bounds = &outline->bounds;
    bounds->x0 = min_int(bounds->x0, min_int(edge.x0, edge.x1));
    bounds->y0 = min_int(bounds->y0, min_int(edge.y0, edge.y1));
    bounds->x1 = max_int(bounds->x1, max_int(edge.x0, edge.x1));
    bounds->y1 = max_int(bounds->y1, max_int(edge.y0, edge.y1));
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
static void add_clipped(struct outline *outline, struct point from, struct point to)
{
    struct rect view = outline->view;
    if (max_double(from.y, to.y) <= view.y0 || min_double(from.y, to.y) >= view.y1)
        return;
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
    if (in_view(outline->view, from) && in_view(outline->view, to))
        add_edge(outline, from, to);
    else
        add_clipped(outline, from, to);
}

bool outline_hides(const struct outline *outline, struct point from, struct point to, double margin)
{
    struct rect view = rect_grow(outline->view, margin);
    return max_double(from.x, to.x) < view.x0 || min_double(from.x, to.x) > view.x1 ||
           max_double(from.y, to.y) < view.y0 || min_double(from.y, to.y) > view.y1;
}

void outline_curve(struct outline *outline, const struct curve *curve)
{
    /* A stack of where the pieces still to do end. Each begins where the one before it ended. */
    double ends[MAX_DEPTH] = {1}, t = 0;
    struct point from = curve->from;

    for (int depth = 1; depth > 0 && outline_spend(outline, 50);) {
        double end = ends[depth - 1], range = end - t, bulge = curve->bulge * range * range;
        struct point to = curve_point(curve, end);
        double needed = outline_hides(outline, from, to, bulge) ? 1 : sqrt(bulge / CURVE_TOLERANCE);
        if (needed > MAX_EVEN_STEPS && depth < MAX_DEPTH) {
            ends[depth++] = t + range / 2;
            continue;
        }

        int steps = (int)ceil(min_double(needed, MAX_EVEN_STEPS));
        for (int i = 1; i < steps; i++) {
            struct point next = curve_point(curve, t + range * i / steps);
            outline_line(outline, from, next);
            from = next;
        }
        outline_line(outline, from, to);
        from = to;
        t = end;
        depth--;
    }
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
