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

static struct point arc_point(const struct curve *curve, double t)
{
    double angle = curve->arc.start + curve->arc.sweep * t;
    return point_add(curve->arc.center, point_add(point_scale(curve->arc.axis_x, cos(angle)),
                                                  point_scale(curve->arc.axis_y, sin(angle))));
}

struct curve curve_circular(struct point center, double radius, double start, double sweep)
{
    struct curve curve = {
        .kind = CURVE_ARC,
        .arc = {center, {radius, 0}, {0, radius}, start, sweep},
        .bulge = radius * sweep * sweep / 8,
    };
    curve.from = arc_point(&curve, 0);
    curve.to = arc_point(&curve, 1);
    return curve;
}

/* Works in the space where the ellipse is the unit circle. */
bool curve_from_arc(struct curve *curve, struct point from, struct arc_shape shape, struct point to)
{
    double rx = fabs(shape.rx), ry = fabs(shape.ry);
    struct point half = point_scale(point_subtract(to, from), 0.5);
    if (rx < NEGLIGIBLE || ry < NEGLIGIBLE || point_length(half) < NEGLIGIBLE)
        return false;

    double tilt = fmod(shape.degrees, 360) * (M_PI / 180);
    struct point along = {cos(tilt), sin(tilt)}, across = {-along.y, along.x};
    struct point chord = {point_dot(half, along) / rx, point_dot(half, across) / ry};
    double length = point_length(chord);
    chord = point_scale(chord, 1 / length);
    if (length > 1) {
        /* An ellipse too small to join the points grows until it does. */
        rx *= length;
        ry *= length;
        length = 1;
    }

    double rise = sqrt(1 - length * length) * (shape.large == shape.clockwise ? -1 : 1);
    struct point center = {-chord.y * rise, chord.x * rise};
    struct point start = point_subtract(point_scale(chord, -length), center);
    double sweep = shape.large ? 2 * (M_PI - asin(length)) : 2 * asin(length);

    *curve = (struct curve){CURVE_ARC, from, to, .bulge = max_double(rx, ry) * sweep * sweep / 8};
    curve->arc.axis_x = point_scale(along, rx);
    curve->arc.axis_y = point_scale(across, ry);
    curve->arc.center = point_add(point_add(from, half), point_add(point_scale(curve->arc.axis_x, center.x),
                                                                   point_scale(curve->arc.axis_y, center.y)));
    curve->arc.start = atan2(start.y, start.x);
    curve->arc.sweep = shape.clockwise ? sweep : -sweep;
    return true;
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
        return arc_point(curve, t);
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
