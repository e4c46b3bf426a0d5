#include "protocol/path.h"

#include <errno.h>
#include <math.h>

#include "protocol/limits.h"
#include "protocol/number.h"

enum { MOST_ARGUMENTS = 7 };

/* Below this a radius counts as 0, which keeps the arithmetic of arcs finite. */
#define SMALLEST_RADIUS 1e-12

struct walker {
    const char *data;
    struct scan rest;
    const struct path_sink *sink;
    struct refusal *refusal;
    struct path_point start;  /* of the subpath */
    struct path_segment last; /* its `to` is the current point */
};

/* A letter for each argument: a coordinate (x, y), a radius (w, h), an angle (a) or a flag (f). */
static const char *argument_kinds(char command)
{
    static const char *const kinds[26] = {
        ['m' - 'a'] = "xy",      ['l' - 'a'] = "xy",   ['h' - 'a'] = "x",    ['v' - 'a'] = "y",
        ['c' - 'a'] = "xyxyxy",  ['s' - 'a'] = "xyxy", ['q' - 'a'] = "xyxy", ['t' - 'a'] = "xy",
        ['a' - 'a'] = "whaffxy", ['z' - 'a'] = "",
    };
    return ascii_is_letter(command) ? kinds[ascii_lower(command) - 'a'] : NULL;
}

static int refuse_here(const struct walker *walker, const char *expected)
{
    refuse(walker->refusal, "expected %s at character %td of the path; ", expected,
           walker->rest.at - walker->data + 1);
    if (scan_done(walker->rest))
        return refuse_more(walker->refusal, "it ends there (a path with spaces needs quotes)");
    return refuse_more(walker->refusal, "got \"%s\"",
                       excerpt(walker->rest.at, scan_length(walker->rest)).text);
}

static int read_argument(struct walker *walker, char kind, bool relative, double *value)
{
    if (kind == 'f') {
        *value = scan_char(&walker->rest, '1');
        return *value || scan_char(&walker->rest, '0') ? 0 : refuse_here(walker, "an arc's flag, 0 or 1,");
    }
    if (!scan_number(&walker->rest, value))
        return refuse_here(walker, "a finite number");
    if (fabs(*value) > LIMIT_COORDINATE)
        return refuse(walker->refusal, "%s is past the limit of %s for a coordinate",
                      numeral_of_double(*value).text, numeral_of_double(LIMIT_COORDINATE).text);
    if (kind != 'a' && scan_char(&walker->rest, '%') && walker->sink)
        *value = *value * (kind == 'x' || kind == 'w' ? walker->sink->width : walker->sink->height) / 100;
    if (relative)
        *value += kind == 'x' ? walker->last.to.x : kind == 'y' ? walker->last.to.y : 0;
    return 0;
}

/*
 * Finds the centre from the end points. It works where the ellipse is a unit circle and the chord's middle is
 * the origin: the arc then starts at (u, v). Gives false if the arc is a straight line.
 */
static bool place_arc(struct path_segment *segment, const double arguments[MOST_ARGUMENTS])
{
    double rx = fabs(arguments[0]), ry = fabs(arguments[1]), rotation = fmod(arguments[2], 360) * M_PI / 180;
    bool large = arguments[3] != 0, clockwise = arguments[4] != 0;
    if (rx < SMALLEST_RADIUS || ry < SMALLEST_RADIUS)
        return false;
    double cosine = cos(rotation), sine = sin(rotation);
    double dx = (segment->from.x - segment->to.x) / 2, dy = (segment->from.y - segment->to.y) / 2;
    double u = (cosine * dx + sine * dy) / rx, v = (cosine * dy - sine * dx) / ry, half_chord = hypot(u, v);
    if (half_chord < SMALLEST_RADIUS * SMALLEST_RADIUS)
        return false;

    double growth = fmax(half_chord, 1);
    rx *= growth;
    ry *= growth;
    u /= growth;
    v /= growth;
    half_chord /= growth;
    double reach = sqrt(1 - half_chord * half_chord) / half_chord * (large == clockwise ? -1 : 1);
    double center_u = reach * v, center_v = -reach * u;
    double angle = large ? 2 * M_PI - 2 * asin(half_chord) : 2 * asin(half_chord);
    segment->arc = (struct path_arc){
        .center = {segment->to.x + dx + cosine * center_u * rx - sine * center_v * ry,
                   segment->to.y + dy + sine * center_u * rx + cosine * center_v * ry},
        .rx = rx,
        .ry = ry,
        .rotation = rotation,
        .start = atan2(v - center_v, u - center_u),
        .sweep = clockwise ? angle : -angle,
    };
    return true;
}

/* The first control point of a smooth curve mirrors the last one of a curve of the same kind before it. */
static struct path_point mirrored_control(const struct path_segment *last, enum path_step step)
{
    struct path_point control = last->step == step ? last->control[step == PATH_CUBIC] : last->to;
    return (struct path_point){2 * last->to.x - control.x, 2 * last->to.y - control.y};
}

static struct path_segment make_segment(const struct walker *walker, char command,
                                        const double arguments[MOST_ARGUMENTS])
{
    const struct path_segment *last = &walker->last;
    const struct path_point first = {arguments[0], arguments[1]}, second = {arguments[2], arguments[3]};
    switch (command) {
    case 'm':
        return (struct path_segment){PATH_MOVE, last->to, first};
    case 'l':
        return (struct path_segment){PATH_LINE, last->to, first};
    case 'h':
        return (struct path_segment){PATH_LINE, last->to, {arguments[0], last->to.y}};
    case 'v':
        return (struct path_segment){PATH_LINE, last->to, {last->to.x, arguments[0]}};
    case 'c':
        return (struct path_segment){PATH_CUBIC, last->to, {arguments[4], arguments[5]}, {first, second}};
    case 's':
        return (struct path_segment){
            PATH_CUBIC, last->to, second, {mirrored_control(last, PATH_CUBIC), first}};
    case 'q':
        return (struct path_segment){PATH_QUADRATIC, last->to, second, {first}};
    case 't':
        return (struct path_segment){
            PATH_QUADRATIC, last->to, first, {mirrored_control(last, PATH_QUADRATIC)}};
    case 'a': {
        struct path_segment segment = {PATH_ARC, last->to, {arguments[5], arguments[6]}};
        if (!place_arc(&segment, arguments))
            segment.step = PATH_LINE;
        return segment;
    }
    default:
        return (struct path_segment){PATH_CLOSE, last->to, walker->start};
    }
}

static int emit(struct walker *walker, char command, const double arguments[MOST_ARGUMENTS])
{
    const struct path_sink *sink = walker->sink;
    struct path_segment segment = make_segment(walker, command, arguments);
    if (walker->last.step == PATH_CLOSE && segment.step != PATH_MOVE) {
        int result =
            sink->segment(sink->data, &(struct path_segment){PATH_MOVE, walker->start, walker->start});
        if (result)
            return result;
    }
    if (segment.step == PATH_MOVE)
        walker->start = segment.to;
    walker->last = segment;
    return sink->segment(sink->data, &segment);
}

static int read_segment(struct walker *walker, char command)
{
    const char *kinds = argument_kinds(command);
    double arguments[MOST_ARGUMENTS] = {0};
    for (size_t i = 0; kinds[i]; i++) {
        if (read_argument(walker, kinds[i], command == ascii_lower(command), &arguments[i]) < 0)
            return -EINVAL;
        scan_separator(&walker->rest);
    }
    return walker->sink ? emit(walker, ascii_lower(command), arguments) : 0;
}

int path_parse(const char *data, const struct path_sink *sink, struct refusal *refusal)
{
    struct walker walker = {
        .data = data, .rest = scan_trimmed(scan_of(data)), .sink = sink, .refusal = refusal};
    if (!scan_done(walker.rest) && ascii_lower(*walker.rest.at) != 'm')
        return refuse_here(&walker, "M or m");
    char command = 'M';
    while (!scan_done(walker.rest)) {
        if (argument_kinds(*walker.rest.at))
            command = *walker.rest.at++;
        else if (ascii_is_letter(*walker.rest.at) || ascii_lower(command) == 'z')
            return refuse_here(&walker, "one of M L H V C S Q T A Z");
        scan_spaces(&walker.rest);
        int result = read_segment(&walker, command);
        if (result)
            return result;
        if (ascii_lower(command) == 'm')
            command = command == 'm' ? 'l' : 'L';
    }
    return 0;
}
