/*
 * The left border runs forward and the right one backward, so that every part of a stroke winds clockwise
 * and overlapping parts add up rather than cancel.
 */
#include "draw/stroke.h"

/* A line shorter than this share of the tolerance has no direction to speak of. */
#define MIN_LENGTH 4e-8
/* A piece of curve that still turns sharply after so many halvings holds a cusp. */
#define MAX_HALVINGS 26
/* Roughly in radians. */
#define GENTLE_TURN 0.25
/* A cubic is walked in steps of at least this share of it, unless it or the pen is too large for that. */
#define SHORTEST_STEP (1.0 / 128)
#define WIDEST_WALKED 2000 /* tolerances */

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

/* Clockwise round `center`, which the ends are equally far from. */
static void add_turn(struct outline *outline, struct point center, struct point from, struct point to,
                     double angle)
{
    struct point radius = point_subtract(from, center);
    struct curve curve = curve_arc(from, (struct arc){center, radius, {-radius.y, radius.x}, 0, angle}, to);
    outline_curve(outline, &curve);
}

static void side_round(struct stroker *stroker, struct side *side, struct heading out, double angle)
{
    struct point from = side->pending, to = beside(out, side->offset);
    side_to(stroker, side, to);
    side->done = to;
    if (side->offset > 0)
        add_turn(stroker->outline, out.at, from, to, angle);
    else
        add_turn(stroker->outline, out.at, to, from, angle);
}

/* From the left border to the right one, round the end that the heading points out of. */
static void add_cap(struct outline *outline, const struct nib *nib, struct heading end)
{
    double half_width = nib->width / 2;
    struct point left = beside(end, half_width), right = beside(end, -half_width);
    if (nib->cap == CAP_ROUND) {
        add_turn(outline, end.at, left, right, M_PI);
    } else if (nib->cap == CAP_SQUARE) {
        struct point ahead = point_scale(end.direction, half_width);
        outline_line(outline, left, point_add(left, ahead));
        outline_line(outline, point_add(left, ahead), point_add(right, ahead));
        outline_line(outline, point_add(right, ahead), right);
    } else {
        outline_line(outline, left, right);
    }
}

static struct heading backward(struct heading heading)
{
    return (struct heading){heading.at, point_scale(heading.direction, -1)};
}

/* `straight` is how far the path runs straight on both sides of the corner. */
static void side_join(struct stroker *stroker, struct side *side, struct heading in, struct heading out,
                      double straight)
{
    double cosine = point_dot(in.direction, out.direction), sine = point_cross(in.direction, out.direction);
    bool outer = (sine >= 0) == (side->offset > 0);
    if (outer && stroker->nib.join == JOIN_ROUND) {
        side_round(stroker, side, out, atan2(fabs(sine), cosine));
        return;
    }
    bool borders_meet;
    if (outer) {
        double limit = stroker->nib.miter_limit;
        borders_meet =
            stroker->nib.join == JOIN_MITER && 1 + cosine > 1e-12 && (1 + cosine) * limit * limit >= 2;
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
    bool smooth =
        point_distance(in.direction, out.direction) * stroker->half_width < stroker->outline->tolerance / 8;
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
        stroker->first = (struct opening){start, straight};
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

void stroker_init(struct stroker *stroker, struct outline *outline, struct nib nib)
{
    double half_width = nib.width / 2;
    *stroker =
        (struct stroker){outline, nib, half_width, .left.offset = half_width, .right.offset = -half_width};
}

void stroker_straight(struct stroker *stroker, struct heading start, struct point to)
{
    begin_segment(stroker, start, point_distance(start.at, to));
    advance(stroker, (struct heading){to, start.direction});
}

bool stroker_line(struct stroker *stroker, struct point from, struct point to)
{
    double length = point_distance(from, to);
    if (length < MIN_LENGTH * stroker->outline->tolerance)
        return false;
    stroker_straight(stroker, (struct heading){from, point_scale(point_subtract(to, from), 1 / length)}, to);
    return true;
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
        bool fine =
            error <= stroker->outline->tolerance || (gentle && borders_hidden(stroker, next, 4 * error));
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

static void halve_curve(struct stroker *stroker, const struct curve *curve, double start, double end)
{
    /* A stack of where the pieces still to do end. Rounding may allow one more halving. */
    double ends[MAX_HALVINGS + 2] = {end}, t = start;
    for (int depth = 1; depth > 0 && outline_spend(stroker->outline, 200);) {
        if (try_piece(stroker, curve, t, ends[depth - 1])) {
            t = ends[--depth];
        } else {
            ends[depth] = (t + ends[depth - 1]) / 2;
            depth++;
        }
    }
}

/*
 * The most that the borders stray from their chords over a piece of a cubic, or infinity if it doesn't run
 * along its chord. The handles are those of the piece as a cubic of its own, both pointing forward.
 */
static double piece_error(const struct stroker *stroker, struct heading next, struct point first_handle,
                          struct point last_handle)
{
    struct point chord = point_subtract(next.at, stroker->last.at);
    double squared = point_dot(chord, chord), lead = point_dot(first_handle, chord),
           trail = point_dot(last_handle, chord);
    if (!(lead >= 0 && trail >= 0 && lead + trail < squared))
        return INFINITY;
    chord = point_scale(chord, 1 / sqrt(squared));
    /* The distance from the chord is an arch plus a wave, and these are their heights. */
    double first = point_cross(chord, first_handle), last = point_cross(chord, last_handle);
    double stray = 0.375 * fabs(first - last) + 0.145 * fabs(first + last);
    double turn = point_distance(stroker->last.direction, chord) + point_distance(chord, next.direction);
    return turn < 2 * GENTLE_TURN ? stray + stroker->half_width * turn * turn / 8 : INFINITY;
}

/* Each step is as long as the last one's error suggests, which takes far fewer of them than halving. */
static void walk_cubic(struct stroker *stroker, const struct curve *curve, double t, double end)
{
    double tolerance = stroker->outline->tolerance;
    double step = max_double(sqrt(tolerance / (curve->bulge + tolerance)), SHORTEST_STEP);
    struct point velocity = cubic_velocity(curve, t);
    while (t < end && outline_spend(stroker->outline, 200)) {
        double reached = t + step >= end ? end : t + min_double(step, (end - t) / 2), taken = reached - t;
        struct point next_velocity = cubic_velocity(curve, reached);
        struct heading next = heading_at(curve, reached);
        double error = piece_error(stroker, next, point_scale(velocity, taken / 3),
                                   point_scale(next_velocity, taken / 3));
        bool fine = error <= tolerance, shortest = step == SHORTEST_STEP;
        step = max_double(taken * clamp_double(0.92 * sqrt(tolerance / error), 0.4, 2), SHORTEST_STEP);
        if (fine) {
            unfold(stroker, next);
            advance(stroker, next);
        } else if (shortest) {
            halve_curve(stroker, curve, t, reached);
        } else {
            continue;
        }
        t = reached;
        velocity = next_velocity;
    }
}

static bool can_walk(const struct stroker *stroker, const struct curve *curve)
{
    double tolerance = stroker->outline->tolerance;
    return curve->kind == CURVE_CUBIC && curve->bulge * SHORTEST_STEP * SHORTEST_STEP < tolerance &&
           stroker->half_width < WIDEST_WALKED * tolerance &&
           !outline_hides(stroker->outline, curve->from, curve->to, curve->bulge + stroker->half_width);
}

bool stroker_curve(struct stroker *stroker, const struct curve *curve, double start, double end)
{
    struct heading heading = heading_at(curve, start);
    if (point_length(heading.direction) == 0)
        return false;
    begin_segment(stroker, heading, 0);
    if (start < end && can_walk(stroker, curve))
        walk_cubic(stroker, curve, start, end);
    else
        halve_curve(stroker, curve, start, end);
    return true;
}

/* Leads the borders to those of `end`, and leaves them open there. */
static void finish_run(struct stroker *stroker, struct heading end)
{
    for (int i = 0; i < 2; i++) {
        struct side *side = i ? &stroker->right : &stroker->left;
        side_to(stroker, side, beside(end, side->offset));
        side_to(stroker, side, side->pending);
    }
    stroker->started = false;
}

void stroker_gap(struct stroker *stroker)
{
    if (stroker->started) {
        finish_run(stroker, stroker->last);
        add_cap(stroker->outline, &stroker->nib, stroker->last);
        if (stroker->broken) {
            add_cap(stroker->outline, &stroker->nib, backward(stroker->first.heading));
        } else {
            stroker->holds = true;
            stroker->held = stroker->first;
        }
    }
    stroker->broken = true;
}

void stroker_end(struct stroker *stroker, bool closed)
{
    if (closed && stroker->started && (stroker->holds || !stroker->broken)) {
        struct opening origin = stroker->holds ? stroker->held : stroker->first;
        join(stroker, origin.heading, origin.straight);
        finish_run(stroker, origin.heading);
        if (stroker->holds)
            add_cap(stroker->outline, &stroker->nib, backward(stroker->first.heading));
    } else {
        stroker_gap(stroker);
        if (stroker->holds)
            add_cap(stroker->outline, &stroker->nib, backward(stroker->held.heading));
    }
    stroker->broken = stroker->holds = false;
}

void stroke_line(struct outline *outline, struct point from, struct point to, const struct nib *nib)
{
    double length = point_distance(from, to), half_width = nib->width / 2;
    struct point direction = {1, 0};
    if (length >= MIN_LENGTH * outline->tolerance)
        direction = point_scale(point_subtract(to, from), 1 / length);
    struct heading start = {from, direction}, end = {to, direction};
    outline_line(outline, beside(start, half_width), beside(end, half_width));
    add_cap(outline, nib, end);
    outline_line(outline, beside(end, -half_width), beside(start, -half_width));
    add_cap(outline, nib, backward(start));
}
