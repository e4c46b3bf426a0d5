/*
 * The left border runs forward and the right one backward, so that every part of a stroke winds clockwise
 * and overlapping parts add up rather than cancel.
 */
#include "draw/stroke.h"

#define MITER_LIMIT 4.0
/* A shorter line has no direction to speak of. */
#define MIN_LENGTH 1e-9
/* A piece of curve that still turns sharply after so many halvings holds a cusp. */
#define MAX_HALVINGS 26
/* Roughly in radians. */
#define GENTLE_TURN 0.25

static struct point beside(struct heading heading, double offset)
{
    return point_add(heading.at, (struct point){heading.direction.y * offset, -heading.direction.x * offset});
}

static void side_to(struct stroker *stroker, struct side *side, struct point next)
{
    if (side->offset > 0)
        outline_line(stroker->outline, side->done, side->pending);
    else
        outline_line(stroker->outline, side->pending, side->done);
    side->done = side->pending;
    side->pending = next;
}

/* `straight` is how far the path runs straight on both sides of the corner. */
static void side_join(struct stroker *stroker, struct side *side, struct heading in, struct heading out,
                      double straight)
{
    double cosine = point_dot(in.direction, out.direction), sine = point_cross(in.direction, out.direction);
    bool outer = sine * side->offset >= 0;
    bool borders_meet;
    if (outer) {
        borders_meet = (1 + cosine) * MITER_LIMIT * MITER_LIMIT >= 2;
    } else {
        /* Cutting the corner spares its pixel being counted twice. Half of a segment is its other end's. */
        double reach = stroker->half_width * fabs(sine);
        borders_meet = reach < straight / 2 * min_double(1, 1 + cosine);
    }

    if (borders_meet) {
        struct point bisector = point_scale(point_add(in.direction, out.direction), 1 / (1 + cosine));
        struct point meeting = beside((struct heading){in.at, bisector}, side->offset);
        if (stroker->last_straight > 0)
            side->pending = meeting;
        else
            side_to(stroker, side, meeting);
        if (straight > 0)
            return;
    } else if (!outer) {
        side_to(stroker, side, in.at);
    }
    side_to(stroker, side, beside(out, side->offset));
}

static void join(struct stroker *stroker, struct heading out, double straight)
{
    struct heading in = stroker->last;
    bool smooth = point_distance(in.direction, out.direction) * stroker->half_width < CURVE_TOLERANCE / 8;
    if (smooth && point_dot(in.direction, out.direction) > 0)
        return;
    straight = min_double(straight, stroker->last_straight);
    side_join(stroker, &stroker->left, in, out, straight);
    side_join(stroker, &stroker->right, in, out, straight);
}

static void begin_segment(struct stroker *stroker, struct heading start, double straight)
{
    if (stroker->started) {
        join(stroker, start, straight);
    } else {
        stroker->started = true;
        stroker->first = start;
        stroker->first_straight = straight;
        stroker->left.done = stroker->left.pending = beside(start, stroker->left.offset);
        stroker->right.done = stroker->right.pending = beside(start, stroker->right.offset);
    }
    stroker->last = start;
    stroker->last_straight = straight;
}

static void advance(struct stroker *stroker, struct heading next)
{
    side_to(stroker, &stroker->left, beside(next, stroker->left.offset));
    side_to(stroker, &stroker->right, beside(next, stroker->right.offset));
    stroker->last = next;
}

void stroker_init(struct stroker *stroker, struct outline *outline, double width)
{
    *stroker = (struct stroker){outline, width / 2, .left.offset = width / 2, .right.offset = -width / 2};
}

void stroker_line(struct stroker *stroker, struct point from, struct point to)
{
    double length = point_distance(from, to);
    if (length < MIN_LENGTH)
        return;
    struct point direction = point_scale(point_subtract(to, from), 1 / length);
    begin_segment(stroker, (struct heading){from, direction}, length);
    advance(stroker, (struct heading){to, direction});
}

/*
 * Where a curve is tighter than the stroke is wide, the inner border runs backward and the triangle beyond
 * the centre of curvature would wind the wrong way. Going round it twice more puts that right.
 */
static void unfold(struct stroker *stroker, struct heading next)
{
    struct heading last = stroker->last;
    double sine = point_cross(last.direction, next.direction);
    double ahead = point_dot(point_subtract(next.at, last.at), next.direction);
    if (fabs(ahead) >= fabs(sine) * stroker->half_width)
        return;

    struct side *inner = sine > 0 ? &stroker->right : &stroker->left;
    struct point center = beside(last, -ahead / sine);
    struct point start = beside(last, inner->offset), end = beside(next, inner->offset);
    side_to(stroker, inner, center);
    side_to(stroker, inner, end);
    side_to(stroker, inner, start);
    side_to(stroker, inner, center);
}

/* The pen turns on the spot, which sweeps a disc. */
static void round_cusp(struct stroker *stroker, struct point at)
{
    side_to(stroker, &stroker->left, at);
    side_to(stroker, &stroker->right, at);
    outline_round_box(stroker->outline, (struct rect){at.x, at.y, at.x, at.y}, stroker->half_width, false);
}

static struct heading heading_at(const struct curve *curve, double t)
{
    return (struct heading){curve_point(curve, t), curve_direction(curve, t)};
}

static bool borders_hidden(const struct stroker *stroker, struct heading next, double margin)
{
    double offset = stroker->half_width;
    return outline_hides(stroker->outline, beside(stroker->last, offset), beside(next, offset), margin) &&
           outline_hides(stroker->outline, beside(stroker->last, -offset), beside(next, -offset), margin);
}

/* Advances over a piece of curve in one step, unless that would show. */
static bool try_piece(struct stroker *stroker, const struct curve *curve, double start, double end)
{
    struct heading last = stroker->last, next = heading_at(curve, end);
    double bulge = curve->bulge * (end - start) * (end - start);
    if (!outline_hides(stroker->outline, last.at, next.at, bulge + stroker->half_width)) {
        struct point middle = curve_direction(curve, (start + end) / 2);
        double turn = point_distance(last.direction, middle) + point_distance(middle, next.direction);
        double error = bulge + stroker->half_width * turn * turn / 8;
        bool gentle = turn < GENTLE_TURN;
        bool fine = error <= CURVE_TOLERANCE || (gentle && borders_hidden(stroker, next, 4 * error));
        if (!fine && end - start > 1.0 / (1 << MAX_HALVINGS))
            return false;
        if (fine || gentle)
            unfold(stroker, next);
        else
            round_cusp(stroker, next.at);
    }
    advance(stroker, next);
    return true;
}

void stroker_curve(struct stroker *stroker, const struct curve *curve)
{
    struct heading start = heading_at(curve, 0);
    if (point_length(start.direction) == 0)
        return;
    begin_segment(stroker, start, 0);

    /* A stack of where the pieces still to do end. */
    double ends[MAX_HALVINGS + 1] = {1}, t = 0;
    for (int depth = 1; depth > 0 && outline_spend(stroker->outline, 200);) {
        double end = ends[depth - 1];
        if (try_piece(stroker, curve, t, end)) {
            t = end;
            depth--;
        } else {
            ends[depth++] = (t + end) / 2;
        }
    }
}

void stroker_end(struct stroker *stroker, bool closed)
{
    if (!stroker->started)
        return;
    stroker->started = false;
    struct side *left = &stroker->left, *right = &stroker->right;
    struct point first_left = beside(stroker->first, left->offset);
    struct point first_right = beside(stroker->first, right->offset);

    if (closed) {
        join(stroker, stroker->first, stroker->first_straight);
        side_to(stroker, left, first_left);
        side_to(stroker, right, first_right);
    } else {
        outline_line(stroker->outline, left->pending, right->pending);
        outline_line(stroker->outline, first_right, first_left);
    }
    side_to(stroker, left, left->pending);
    side_to(stroker, right, right->pending);
}

void stroke_line(struct outline *outline, struct point from, struct point to, double width)
{
    double length = point_distance(from, to);
    if (length < MIN_LENGTH)
        return;
    struct point direction = point_scale(point_subtract(to, from), 1 / length);
    struct heading start = {from, direction}, end = {to, direction};
    const struct point corners[4] = {beside(start, width / 2), beside(end, width / 2),
                                     beside(end, -width / 2), beside(start, -width / 2)};
    for (int i = 0; i < 4; i++)
        outline_line(outline, corners[i], corners[(i + 1) % 4]);
}
