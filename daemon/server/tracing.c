#include "server/tracing.h"

#include <errno.h>

#include "protocol/limits.h"
#include "protocol/path.h"

_Static_assert(LIMIT_BEZIER_POINTS <= CURVE_MAX_DEGREE + 1, "the canvas takes every valid curve");

static struct point point_of(struct path_point point)
{
    return (struct point){point.x, point.y};
}

static struct arc arc_of(const struct path_arc *arc)
{
    struct point along = {cos(arc->rotation), sin(arc->rotation)}, across = {-along.y, along.x};
    return (struct arc){point_of(arc->center), point_scale(along, arc->rx), point_scale(across, arc->ry),
                        arc->start, arc->sweep};
}

static int trace_segment(void *data, const struct path_segment *segment)
{
    struct pen *pen = data;
    struct point to = point_of(segment->to);
    switch (segment->step) {
    case PATH_MOVE:
        pen_move(pen, to);
        break;
    case PATH_LINE:
        pen_line(pen, to);
        break;
    case PATH_QUADRATIC:
        pen_quadratic(pen, point_of(segment->control[0]), to);
        break;
    case PATH_CUBIC:
        pen_cubic(pen, point_of(segment->control[0]), point_of(segment->control[1]), to);
        break;
    case PATH_ARC:
        pen_arc(pen, arc_of(&segment->arc), to);
        break;
    case PATH_CLOSE:
        pen_close(pen);
        break;
    }
    return pen_stopped(pen) ? -ECANCELED : 0;
}

void tracing_data(const void *tracing, struct pen *pen)
{
    const struct tracing *source = tracing;
    struct path_sink sink = {trace_segment, pen, source->pad->width, source->pad->height};
    struct refusal refusal;
    /* The data is valid, so only the pen can end this early, and the canvas knows why. */
    (void)path_parse(source->data, &sink, &refusal);
}

static struct point listed_point(const struct tracing *source, size_t index)
{
    double width = source->pad->width, height = source->pad->height;
    return (struct point){points_resolve(source->points, 2 * index, width, height),
                          points_resolve(source->points, 2 * index + 1, width, height)};
}

void tracing_polyline(const void *tracing, struct pen *pen)
{
    const struct tracing *source = tracing;
    pen_move(pen, listed_point(source, 0));
    for (size_t i = 1; i < source->points->count / 2 && !pen_stopped(pen); i++)
        pen_line(pen, listed_point(source, i));
}

void tracing_polygon(const void *tracing, struct pen *pen)
{
    tracing_polyline(tracing, pen);
    pen_close(pen);
}

void tracing_bezier(const void *tracing, struct pen *pen)
{
    const struct tracing *source = tracing;
    struct point controls[CURVE_MAX_DEGREE + 1] = {listed_point(source, 0)};
    int degree = (int)(source->points->count / 2) - 1;
    for (int i = 1; i <= degree; i++)
        controls[i] = listed_point(source, (size_t)i);
    pen_move(pen, controls[0]);
    struct curve curve = curve_bezier(controls, degree);
    if (degree == 1)
        pen_line(pen, controls[1]);
    else
        pen_curve(pen, &curve);
}

/* As on a browser's canvas, it runs clockwise until it meets the angle `to`, and once round at most. */
void tracing_arc(const void *tracing, struct pen *pen)
{
    const struct tracing *source = tracing;
    const struct rasterd_arc *arc = source->arc;
    double sweep = arc->to.value - arc->from.value;
    sweep = sweep < 0 ? 360 - fmod(-sweep, 360) : min_double(sweep, 360);
    struct curve curve =
        curve_circular(pad_point(source->pad, arc->cx, arc->cy), length_resolve(arc->r, source->pad->shorter),
                       fmod(arc->from.value, 360) * M_PI / 180, sweep * M_PI / 180);
    pen_move(pen, curve.from);
    if (sweep == 360)
        curve.to = curve.from;
    pen_curve(pen, &curve);
    if (sweep == 360)
        pen_close(pen);
}
