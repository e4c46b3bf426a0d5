#include "draw/curve.h"

/* Shorter lengths are rounding noise, and dividing by them could overflow. */
#define NEGLIGIBLE 1e-30
#define MAX_LENGTH_HALVINGS 20

static double second_difference(struct point a, struct point b, struct point c)
{
    return point_distance(point_subtract(c, b), point_subtract(b, a));
}

struct curve curve_cubic(struct point from, struct point first, struct point second, struct point to)
{
    double bend = max_double(second_difference(from, first, second), second_difference(first, second, to));
    return (struct curve){CURVE_CUBIC, from, to, .cubic = {first, second}, .bulge = bend * 6 / 8};
}

struct curve curve_bezier(const struct point *controls, int degree)
{
    double bend = 0;
    for (int i = 2; i <= degree; i++)
        bend = max_double(bend, second_difference(controls[i - 2], controls[i - 1], controls[i]));
    return (struct curve){CURVE_BEZIER, controls[0], controls[degree], .bezier = {controls, degree},
                          .bulge = bend * degree * (degree - 1) / 8};
}

/* De Casteljau's construction on the control points, or with `derivative` on their differences. */
static struct point bezier_at(const struct curve *curve, double t, bool derivative)
{
    const struct point *controls = curve->bezier.controls;
    struct point points[CURVE_MAX_DEGREE + 1] = {0};
    int last = curve->bezier.degree - derivative;
    for (int i = 0; i <= last; i++)
        points[i] = derivative ? point_subtract(controls[i + 1], controls[i]) : controls[i];
    for (; last > 0; last--) {
        for (int i = 0; i < last; i++)
            points[i] = point_add(point_scale(points[i], 1 - t), point_scale(points[i + 1], t));
    }
    return points[0];
}

/* Along the first or last side of the control polygon that has a length. */
static struct point bezier_end_direction(const struct curve *curve, bool last)
{
    int degree = curve->bezier.degree;
    for (int i = 0; i < degree; i++) {
        const struct point *side = curve->bezier.controls + (last ? degree - 1 - i : i);
        if (point_distance(side[1], side[0]) >= NEGLIGIBLE)
            return point_subtract(side[1], side[0]);
    }
    return (struct point){0};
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
    if (curve->kind == CURVE_BEZIER)
        return bezier_at(curve, t, false);
    return point_between(quadratic_point(curve->from, curve->cubic.first, curve->cubic.second, t),
                         quadratic_point(curve->cubic.first, curve->cubic.second, curve->to, t), t);
}

struct point cubic_velocity(const struct curve *curve, double t)
{
    struct point third = quadratic_point(point_subtract(curve->cubic.first, curve->from),
                                         point_subtract(curve->cubic.second, curve->cubic.first),
                                         point_subtract(curve->to, curve->cubic.second), t);
    return point_scale(third, 3);
}

static struct point velocity(const struct curve *curve, double t)
{
    if (curve->kind == CURVE_ARC) {
        double angle = curve->arc.start + curve->arc.sweep * t;
        struct point turned = point_subtract(point_scale(curve->arc.axis_y, cos(angle)),
                                             point_scale(curve->arc.axis_x, sin(angle)));
        return point_scale(turned, curve->arc.sweep);
    }
    if (curve->kind == CURVE_BEZIER)
        return point_scale(bezier_at(curve, t, true), curve->bezier.degree);
    return cubic_velocity(curve, t);
}

struct point curve_direction(const struct curve *curve, double t)
{
    struct point direction = velocity(curve, t);
    /* Where the curve stands still, as when a control point lies on its end, look just beside. */
    if (point_length(direction) < NEGLIGIBLE)
        direction = velocity(curve, t < 0.5 ? t + 1e-9 : t - 1e-9);
    if (curve->kind == CURVE_BEZIER && point_length(direction) < NEGLIGIBLE)
        direction = bezier_end_direction(curve, t >= 0.5);
    double length = point_length(direction);
    return length < NEGLIGIBLE ? (struct point){0} : point_scale(direction, 1 / length);
}

/* Gauss-Legendre quadrature of the speed, at three points. */
static double estimate_length(const struct curve *curve, double start, double end)
{
    double middle = (start + end) / 2, offset = (end - start) * sqrt(0.15);
    double outer =
        point_length(velocity(curve, middle - offset)) + point_length(velocity(curve, middle + offset));
    return (5 * outer + 8 * point_length(velocity(curve, middle))) * (end - start) / 18;
}

static double refine_length(const struct curve *curve, struct range range, double estimate, double tolerance,
                            int halvings)
{
    double middle = (range.low + range.high) / 2;
    double first = estimate_length(curve, range.low, middle),
           second = estimate_length(curve, middle, range.high);
    /* Halving gains six bits, so the sum is much nearer the truth than the estimate is to it. */
    if (halvings == MAX_LENGTH_HALVINGS || fabs(first + second - estimate) <= tolerance)
        return first + second;
    return refine_length(curve, (struct range){range.low, middle}, first, tolerance, halvings + 1) +
           refine_length(curve, (struct range){middle, range.high}, second, tolerance, halvings + 1);
}

double curve_length(const struct curve *curve, double start, double end, double tolerance)
{
    double estimate = estimate_length(curve, start, end);
    return refine_length(curve, (struct range){start, end}, estimate, max_double(tolerance, estimate * 1e-13),
                         0);
}
