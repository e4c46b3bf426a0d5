#include "draw/pen.h"

#include "draw/stroke.h"

/* Belongs to the recording thread. */
struct pen {
    struct outline *outline;
    struct stroker *stroker; /* NULL when filling */
    struct point start, at;
};

void pen_move(struct pen *pen, struct point to)
{
    if (pen->stroker)
        stroker_end(pen->stroker, false);
    else
        outline_line(pen->outline, pen->at, pen->start);
    pen->start = pen->at = to;
}

void pen_line(struct pen *pen, struct point to)
{
    if (pen->stroker)
        stroker_line(pen->stroker, pen->at, to);
    else
        outline_line(pen->outline, pen->at, to);
    pen->at = to;
}

static void pen_curve(struct pen *pen, const struct curve *curve)
{
    if (pen->stroker)
        stroker_curve(pen->stroker, curve);
    else
        outline_curve(pen->outline, curve);
    pen->at = curve->to;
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
    if (pen->stroker)
        stroker_end(pen->stroker, true);
}

bool pen_stopped(struct pen *pen)
{
    return !outline_spend(pen->outline, 100);
}

static void trace(struct path path, struct outline *outline, struct stroker *stroker)
{
    struct pen pen = {outline, stroker};
    path.trace(path.data, &pen);
    pen_move(&pen, pen.at);
}

void path_fill(struct path path, struct outline *outline)
{
    trace(path, outline, NULL);
}

void path_stroke(struct path path, struct outline *outline, double width)
{
    struct stroker stroker;
    stroker_init(&stroker, outline, width);
    trace(path, outline, &stroker);
}
