#include "draw/pen.h"

static void end_subpath(struct pen *pen, bool closed)
{
    if (pen->drawn)
        pen->kind->end(pen, closed);
    pen->drawn = false;
}

void pen_move(struct pen *pen, struct point to)
{
    end_subpath(pen, false);
    pen->start = pen->at = to;
}

void pen_line(struct pen *pen, struct point to)
{
    pen->kind->line(pen, pen->at, to);
    pen->at = to;
    pen->drawn = true;
}

void pen_curve(struct pen *pen, const struct curve *curve)
{
    pen->kind->curve(pen, curve);
    pen->at = curve->to;
    pen->drawn = true;
}

void pen_quadratic(struct pen *pen, struct point control, struct point to)
{
    pen_cubic(pen, point_between(pen->at, control, 2.0 / 3), point_between(to, control, 2.0 / 3), to);
}

void pen_cubic(struct pen *pen, struct point first, struct point second, struct point to)
{
    struct curve curve = curve_cubic(pen->at, first, second, to);
    pen_curve(pen, &curve);
}

void pen_arc(struct pen *pen, struct arc arc, struct point to)
{
    struct curve curve = curve_arc(pen->at, arc, to);
    pen_curve(pen, &curve);
}

void pen_close(struct pen *pen)
{
    pen_line(pen, pen->start);
    end_subpath(pen, true);
}

bool pen_stopped(struct pen *pen)
{
    return !outline_spend(pen->outline, 100);
}

void path_trace(struct path path, struct pen *pen)
{
    path.trace(path.data, pen);
    end_subpath(pen, false);
}

static void fill_line(struct pen *pen, struct point from, struct point to)
{
    outline_line(pen->outline, from, to);
}

static void fill_curve(struct pen *pen, const struct curve *curve)
{
    outline_curve(pen->outline, curve);
}

static void fill_end(struct pen *pen, bool closed)
{
    if (!closed)
        outline_line(pen->outline, pen->at, pen->start);
}

static void trace_inside(struct outline *outline, const void *path)
{
    static const struct pen_kind filling = {fill_line, fill_curve, fill_end};
    path_trace(*(const struct path *)path, &(struct pen){&filling, outline});
}

void path_fill(struct path path, struct outline *outline)
{
    outline_gather(outline, trace_inside, &path);
}
