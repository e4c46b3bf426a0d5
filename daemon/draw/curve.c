#include "draw/curve.h"

/* Shorter lengths are rounding noise, and dividing by them could overflow. */
#define NEGLIGIBLE 1e-30

static double second_difference(struct point a, struct point b, struct point c)
{
    return point_distance(point_subtract(c, b), point_subtract(b, a));
}

struct curve curve_cubic(struct point from, struct point first, struct point second, struct point to)
{
    double bend = max_double(second_difference(from, first, second), second_difference(first, second, to));
    return (struct curve){CURVE_CUBIC, from, to, .cubic = {first, second}, .bulge = bend * 6 / 8};
}

static struct point arc_point(const struct arc *arc, double t)
{
    double angle = arc->start + arc->sweep * t;
    struct point radius =
        point_add(point_scale(arc->axis_x, cos(angle)), point_scale(arc->axis_y, sin(angle)));
    return point_add(arc->center, radius);
}

struct curve curve_arc(struct point from, struct arc arc, struct point to)
{
    double radius = max_double(point_length(arc.axis_x), point_length(arc.axis_y));
    return (struct curve){CURVE_ARC, from, to, .arc = arc, .bulge = radius * arc.sweep * arc.sweep / 8};
}

struct curve curve_circular(struct point center, double radius, double start, double sweep)
{
    struct arc arc = {center, {radius, 0}, {0, radius}, start, sweep};
    return curve_arc(arc_point(&arc, 0), arc, arc_point(&arc, 1));
}

static struct point quadratic_point(struct point a, struct point b, struct point c, double t)
{
    double s = 1 - t;
    return point_add(point_add(point_scale(a, s * s), point_scale(b, 2 * s * t)), point_scale(c, t * t));
}

struct point curve_point(const struct curve *curve, double t)
{
    if (t <= 0)
        return curve->from;
    if (t >= 1)
        return curve->to;
    if (curve->kind == CURVE_ARC)
        return arc_point(&curve->arc, t);
    return point_between(quadratic_point(curve->from, curve->cubic.first, curve->cubic.second, t),
                         quadratic_point(curve->cubic.first, curve->cubic.second, curve->to, t), t);
}

/* Up to a positive factor. */
static struct point velocity(const struct curve *curve, double t)
{
    if (curve->kind == CURVE_ARC) {
        double angle = curve->arc.start + curve->arc.sweep * t;
        struct point turned = point_subtract(point_scale(curve->arc.axis_y, cos(angle)),
                                             point_scale(curve->arc.axis_x, sin(angle)));
        return point_scale(turned, curve->arc.sweep);
    }
    return quadratic_point(point_subtract(curve->cubic.first, curve->from),
                           point_subtract(curve->cubic.second, curve->cubic.first),
                           point_subtract(curve->to, curve->cubic.second), t);
}

struct point curve_direction(const struct curve *curve, double t)
{
    struct point direction = velocity(curve, t);
    /* Where the curve stands still, as when a control point lies on its end, look just beside. */
    if (point_length(direction) < NEGLIGIBLE)
        direction = velocity(curve, t < 0.5 ? t + 1e-9 : t - 1e-9);
    double length = point_length(direction);
    return length < NEGLIGIBLE ? (struct point){0} : point_scale(direction, 1 / length);
}
