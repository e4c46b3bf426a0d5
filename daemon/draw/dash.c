#include "draw/dash.h"

#include "base/excess.h"
#include "draw/unite.h"

/* Errors in length add up along a path, so it is measured this much more finely than it is drawn. */
#define LENGTH_PRECISION 0.01
/* A dash that begins within this share of the tolerance of a segment's end begins at that end. */
#define SLACK 1e-7
/* In tolerances, on either side of the path. */
#define SURVEYED_WIDTH 1e4

/* Belongs to the recording thread. */
struct dasher {
    struct pen pen;
    struct stroker stroker;
    const struct rhythm *rhythm;
    double steps_left;
    double pieces;   /* that the surveyed curves will be cut into */
    double surveyed; /* the range of t that a survey found near the sheet */

    bool moved;                /* whether the subpath has a length */
    int index;                 /* of the present dash or gap */
    double remaining;          /* of its length */
    const struct curve *curve; /* being cut, or NULL for a line */
};

void rhythm_init(struct rhythm *rhythm, const struct dashes *dashes)
{
    int count = dashes->count % 2 ? 2 * dashes->count : dashes->count;
    double period = 0;
    for (int i = 0; i < count; i++) {
        period += dashes->lengths[i % dashes->count];
        rhythm->ends[i] = period;
    }
    rhythm->count = period > 0 ? count : 0;
    rhythm->period = period;
    rhythm->offset = period > 0 ? fmod(dashes->offset, period) : 0;
    if (rhythm->offset < 0)
        rhythm->offset = fmod(rhythm->offset + period, period);
}

static double length_of(const struct rhythm *rhythm, int index)
{
    return rhythm->ends[index] - (index ? rhythm->ends[index - 1] : 0);
}

/* The dash or gap at a place within the period. */
static int index_at(const struct rhythm *rhythm, double place)
{
    int index = 0;
    while (index < rhythm->count - 1 && rhythm->ends[index] <= place)
        index++;
    return index;
}

bool rhythm_is_on(const struct rhythm *rhythm, double distance)
{
    return !rhythm->count || index_at(rhythm, fmod(rhythm->offset + distance, rhythm->period)) % 2 == 0;
}

double rhythm_density(const struct rhythm *rhythm, const struct nib *nib)
{
    double caps = nib->cap == CAP_BUTT ? 0 : nib->width, bare = 0;
    for (int i = 1; i < rhythm->count; i += 2)
        bare += max_double(length_of(rhythm, i) - caps, 0);
    return 1 - bare / rhythm->period;
}

static void restart(struct dasher *dasher)
{
    const struct rhythm *rhythm = dasher->rhythm;
    dasher->moved = false;
    if (!rhythm->count)
        return;
    dasher->index = rhythm->offset > 0 ? index_at(rhythm, rhythm->offset) : 0;
    dasher->remaining = rhythm->ends[dasher->index] - rhythm->offset;
    if (dasher->index % 2)
        stroker_gap(&dasher->stroker);
}

/* `low` and `high` run from 0 to 1 along the piece. */
static void stroke_part(struct dasher *dasher, const struct piece *piece, double low, double high)
{
    if (dasher->curve) {
        double range = piece->end - piece->start;
        stroker_curve(&dasher->stroker, dasher->curve, piece->start + range * low,
                      high < 1 ? piece->start + range * high : piece->end);
        return;
    }
    struct point along = point_subtract(piece->to, piece->from);
    struct heading start = {point_between(piece->from, piece->to, low),
                            point_scale(along, 1 / point_length(along))};
    stroker_straight(&dasher->stroker, start,
                     high < 1 ? point_between(piece->from, piece->to, high) : piece->to);
}

static double steps_within(const struct rhythm *rhythm, double length, struct range part)
{
    return max_double(part.high - part.low, 0) * length / rhythm->period * rhythm->count;
}

/*
 * Cuts a piece of the path, of which the part `shown` may be visible. Elsewhere whole periods are skipped,
 * but never the dashes at its ends, whose joins may reach far.
 */
static void cut(struct dasher *dasher, const struct piece *piece, double length, struct range shown)
{
    const struct rhythm *rhythm = dasher->rhythm;
    double steps = steps_within(rhythm, length, shown);
    dasher->steps_left -= steps;
    if (dasher->steps_left < 0) {
        stroke_part(dasher, piece, 0, 1);
        return;
    }

    /* The count also ends this where the length is too great for a dash to add to it. */
    double slack = SLACK * dasher->pen.outline->tolerance, done = 0, end = length - slack;
    for (int left = (int)steps + 8 * rhythm->count; left > 0 && done + dasher->remaining < end; left--) {
        if (dasher->index % 2 == 0 &&
            (dasher->remaining > slack || done > 0 || length_of(rhythm, dasher->index) == 0))
            stroke_part(dasher, piece, done / length, (done + dasher->remaining) / length);
        stroker_gap(&dasher->stroker);
        done += dasher->remaining;
        dasher->index = (dasher->index + 1) % rhythm->count;
        dasher->remaining = length_of(rhythm, dasher->index);

        double resume = shown.low > shown.high || done > shown.high * length ? end : shown.low * length;
        if (resume - done > rhythm->period)
            done += floor((resume - done) / rhythm->period) * rhythm->period;
        if (!outline_spend(dasher->pen.outline, 50))
            return;
    }
    if (dasher->index % 2 == 0)
        stroke_part(dasher, piece, done / length, 1);
    dasher->remaining = max_double(dasher->remaining - (length - done), 0);
}

static struct range shown_of_line(const struct dasher *dasher, struct point from, struct point to,
                                  double length)
{
    double half_width = dasher->stroker.half_width;
    double caps = dasher->stroker.nib.cap == CAP_BUTT ? 0 : half_width / length;
    struct range abreast = outline_abreast(dasher->pen.outline, from, to);
    struct range near = outline_near(dasher->pen.outline, from, to, half_width * M_SQRT2);
    return (struct range){max_double(abreast.low - caps, near.low),
                          min_double(abreast.high + caps, near.high)};
}

static void dash_line(struct pen *pen, struct point from, struct point to)
{
    struct dasher *dasher = (struct dasher *)pen;
    double length = point_distance(from, to);
    if (!dasher->rhythm->count) {
        dasher->moved |= stroker_line(&dasher->stroker, from, to);
    } else if (length > SLACK * pen->outline->tolerance) {
        dasher->moved = true;
        dasher->curve = NULL;
        cut(dasher, &(struct piece){0, 1, from, to}, length, shown_of_line(dasher, from, to, length));
    }
}

static void dash_piece(void *data, const struct piece *piece)
{
    struct dasher *dasher = data;
    struct outline *outline = dasher->pen.outline;
    double length =
        curve_length(dasher->curve, piece->start, piece->end, LENGTH_PRECISION * outline->tolerance);
    if (outline_spend(outline, 1000) && length > SLACK * outline->tolerance) {
        dasher->moved = true;
        double margin = dasher->stroker.half_width * M_SQRT2 + 2 * outline->tolerance;
        cut(dasher, piece, length,
            piece->hidden ? (struct range){1, 0} : outline_near(outline, piece->from, piece->to, margin));
    }
}

static void survey_piece(void *data, const struct piece *piece)
{
    struct dasher *dasher = data;
    struct range near =
        outline_near(dasher->pen.outline, piece->from, piece->to, dasher->stroker.half_width * M_SQRT2);
    dasher->surveyed += near.low < near.high ? (near.high - near.low) * (piece->end - piece->start) : 0;
    dasher->steps_left -= steps_within(dasher->rhythm, point_distance(piece->from, piece->to), near);
}

/* A very wide stroke brings much of a curve near the sheet. A rough look tells whether that is too much. */
static bool can_afford(struct dasher *dasher, const struct curve *curve)
{
    struct outline *outline = dasher->pen.outline;
    struct dasher trial = *dasher;
    double tolerance = outline->tolerance, half_width = dasher->stroker.half_width;
    if (half_width > SURVEYED_WIDTH * tolerance) {
        outline->tolerance = half_width / 8;
        outline_flatten(outline, curve, half_width * M_SQRT2, survey_piece, &trial);
        outline->tolerance = tolerance;
    }
    if (trial.steps_left < 0)
        return false;
    /* Each piece is an edge, though most are out of sight, and takes as long as the curve's degree. */
    dasher->pieces += trial.surveyed * sqrt(curve->bulge / tolerance) *
                      (curve->kind == CURVE_BEZIER ? curve->bezier.degree : 1);
    if (dasher->pieces > LIMIT_SHAPE_EDGES && !outline->error)
        outline->error = -EXCESS_EDGES;
    return true;
}

static void dash_curve(struct pen *pen, const struct curve *curve)
{
    struct dasher *dasher = (struct dasher *)pen;
    dasher->curve = curve;
    if (dasher->rhythm->count && !can_afford(dasher, curve))
        dasher->steps_left = -1;
    if (dasher->rhythm->count && dasher->steps_left >= 0)
        outline_flatten(pen->outline, curve, dasher->stroker.half_width * M_SQRT2, dash_piece, dasher);
    else
        dasher->moved |= stroker_curve(&dasher->stroker, curve, 0, 1);
}

static void dash_end(struct pen *pen, bool closed)
{
    struct dasher *dasher = (struct dasher *)pen;
    if (!dasher->moved && dasher->index % 2 == 0)
        stroke_line(pen->outline, pen->at, pen->at, &dasher->stroker.nib);
    stroker_end(&dasher->stroker, closed);
    restart(dasher);
}

struct stroking {
    struct path path;
    struct nib nib;
    const struct rhythm *rhythm;
};

static void trace_stroke(struct outline *outline, const void *data)
{
    const struct stroking *stroking = data;
    static const struct pen_kind dashing = {dash_line, dash_curve, dash_end};
    struct dasher dasher = {{&dashing, outline}, .rhythm = stroking->rhythm, .steps_left = DASH_MAX_STEPS};
    stroker_init(&dasher.stroker, outline, stroking->nib);
    restart(&dasher);
    path_trace(stroking->path, &dasher.pen);
}

void path_stroke(struct path path, struct outline *outline, struct nib nib, const struct rhythm *rhythm)
{
    outline_gather(outline, trace_stroke, &(struct stroking){path, nib, rhythm});
    if (!outline->aliased)
        outline_unite(outline);
}
