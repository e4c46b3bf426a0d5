#include "protocol/paint.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "protocol/color.h"
#include "protocol/limits.h"
#include "protocol/number.h"
#include "protocol/validate.h"
#include "protocol/value.h"
#include "protocol/words.h"

static const struct {
    const char *name, *usage;
} functions[] = {
    [RASTERD_PAINT_LINEAR] = {"linear", "linear(X0,Y0,X1,Y1,STOP...)"},
    [RASTERD_PAINT_RADIAL] = {"radial", "radial(CX,CY,R,STOP...)"},
    [RASTERD_PAINT_CONIC] = {"conic", "conic(CX,CY,[ANGLE,]STOP...)"},
    [RASTERD_PAINT_PATTERN] = {"pattern", "pattern(ASSET)"},
};

size_t gradient_lengths(enum rasterd_paint_kind kind, struct rasterd_gradient *gradient,
                        struct rasterd_length *lengths[4])
{
    lengths[0] = &gradient->x;
    lengths[1] = &gradient->y;
    lengths[2] = kind == RASTERD_PAINT_LINEAR ? &gradient->end_x : &gradient->radius;
    lengths[3] = &gradient->end_y;
    return kind == RASTERD_PAINT_LINEAR ? 4 : kind == RASTERD_PAINT_RADIAL ? 3 : 2;
}

void gradient_offsets(const struct rasterd_gradient *gradient, double *offsets)
{
    const struct rasterd_stop *stops = gradient->stops;
    offsets[0] = stops[0].offset.given ? stops[0].offset.value : 0;
    for (size_t known = 0, i = 1; i < gradient->count; i++) {
        if (!stops[i].offset.given && i + 1 < gradient->count)
            continue;
        double low = offsets[known], high = fmax(low, stops[i].offset.given ? stops[i].offset.value : 1);
        for (size_t between = known + 1; between < i; between++)
            offsets[between] = low + (high - low) * (double)(between - known) / (double)(i - known);
        offsets[i] = high;
        known = i;
    }
}

/* Takes the next argument, which may have parentheses of its own, and the separator after it. */
static struct scan next_argument(struct scan *list)
{
    struct scan argument = {list->at, list->at};
    for (size_t depth = 0; argument.end != list->end; argument.end++) {
        char c = *argument.end;
        if (!depth && (c == ',' || ascii_is_space(c)))
            break;
        depth += c == '(';
        depth -= c == ')' && depth;
    }
    list->at = argument.end;
    scan_separator(list);
    return argument;
}

static int refuse_stop_count(struct refusal *refusal, enum rasterd_paint_kind kind, size_t count)
{
    return refuse(refusal, "%s takes from 1 to %d stops; got %zu", functions[kind].usage,
                  LIMIT_GRADIENT_STOPS, count);
}

static int parse_stop(struct scan text, struct rasterd_stop *stop, struct refusal *refusal)
{
    *stop = (struct rasterd_stop){0};
    const char *at_sign = memchr(text.at, '@', scan_length(text));
    if (color_parse((struct scan){text.at, at_sign ? at_sign : text.end}, &stop->color, refusal) < 0)
        return -EINVAL;
    if (!at_sign)
        return 0;
    struct scan offset = {at_sign + 1, text.end};
    stop->offset.given = scan_number(&offset, &stop->offset.value);
    if (scan_char(&offset, '%'))
        stop->offset.value /= 100;
    if (stop->offset.given && scan_done(offset))
        return 0;
    return refuse(refusal, "\"%s\" has no number or percentage after its @",
                  excerpt(text.at, scan_length(text)).text);
}

static int parse_stops(enum rasterd_paint_kind kind, struct scan list, struct arena *arena,
                       struct rasterd_gradient *gradient, struct refusal *refusal)
{
    for (struct scan rest = list; !scan_done(rest); next_argument(&rest))
        gradient->count++;
    if (gradient->count > LIMIT_GRADIENT_STOPS)
        return refuse_stop_count(refusal, kind, gradient->count);
    struct rasterd_stop *stops = arena_alloc(arena, gradient->count * sizeof(*stops));
    if (!stops)
        return refuse_memory(refusal);
    gradient->stops = stops;
    for (size_t i = 0; i < gradient->count; i++)
        if (parse_stop(next_argument(&list), &stops[i], refusal) < 0)
            return refuse(refusal, "stop %zu of %s, which is COLOUR or COLOUR@OFFSET: %s", i + 1,
                          functions[kind].usage, refusal->message);
    return 0;
}

int stops_parse(struct scan text, struct rasterd_stop *stops, size_t most, size_t *count,
                struct refusal *refusal)
{
    text = scan_trimmed(text);
    for (*count = 0; *count < most && !scan_done(text); ++*count) {
        struct rasterd_stop *stop = &stops[*count];
        if (parse_stop(next_argument(&text), stop, refusal) < 0)
            return -EINVAL;
        if (!(stop->offset.value >= 0 && stop->offset.value <= 1))
            return refuse(refusal, "a stop's offset is from 0 to 1, or from 0%% to 100%%");
    }
    return *count && scan_done(text) ? 0 : refuse(refusal, "expected from 1 to %zu colours", most);
}

static int parse_gradient(struct scan list, struct arena *arena, struct rasterd_paint *paint,
                          struct refusal *refusal)
{
    struct rasterd_gradient *gradient = arena_copy(arena, &(struct rasterd_gradient){0}, sizeof(*gradient));
    if (!gradient)
        return refuse_memory(refusal);
    paint->gradient = gradient;
    struct rasterd_length *lengths[4];
    for (size_t i = 0, count = gradient_lengths(paint->kind, gradient, lengths); i < count; i++) {
        struct scan argument = next_argument(&list), rest = argument;
        if (!scan_measure(&rest, lengths[i]) || !scan_done(rest))
            return refuse(refusal, "%s starts with %zu lengths; got \"%s\"", functions[paint->kind].usage,
                          count, excerpt(argument.at, scan_length(argument)).text);
    }
    struct scan after = list, argument = next_argument(&after);
    double angle;
    if (paint->kind == RASTERD_PAINT_CONIC && scan_number(&argument, &angle) &&
        (scan_done(argument) || scan_equals(argument, "deg"))) {
        gradient->angle = angle;
        list = after;
    }
    return parse_stops(paint->kind, list, arena, gradient, refusal);
}

static int parse_function(struct scan rest, struct arena *arena, struct rasterd_paint *paint,
                          struct refusal *refusal)
{
    if (scan_done(rest) || rest.end[-1] != ')')
        return refuse(refusal, "%s lacks its closing parenthesis; it needs quotes if it has spaces",
                      functions[paint->kind].usage);
    struct scan inside = scan_trimmed((struct scan){rest.at, rest.end - 1});
    return paint->kind == RASTERD_PAINT_PATTERN ? value_set_string(inside, arena, &paint->asset, refusal)
                                                : parse_gradient(inside, arena, paint, refusal);
}

/* For what is no colour either. If it looks like another function, the refusal is about that. */
static int refuse_paint(struct scan text, struct refusal *refusal)
{
    static const char *const models[] = {"rgb", "hsl", "hsv", "xyz"};
    const char *parenthesis = memchr(text.at, '(', scan_length(text));
    if (!parenthesis)
        return -EINVAL;
    struct suggestion suggestion;
    suggestion_init(&suggestion, text.at, (size_t)(parenthesis - text.at));
    for (size_t i = 0; i < sizeof(models) / sizeof(models[0]); i++) {
        if (scan_prefix(&(struct scan){text.at, text.end}, models[i]))
            return -EINVAL;
        suggestion_offer(&suggestion, models[i]);
    }
    refuse(refusal, "\"%s\" is not a paint: expected a colour", excerpt(text.at, scan_length(text)).text);
    for (size_t kind = RASTERD_PAINT_LINEAR; kind <= RASTERD_PAINT_PATTERN; kind++) {
        refuse_more(refusal, kind == RASTERD_PAINT_PATTERN ? " or %s" : ", %s", functions[kind].usage);
        suggestion_offer(&suggestion, functions[kind].name);
    }
    return refuse_suggest(refusal, &suggestion);
}

int paint_parse(struct scan text, struct arena *arena, struct rasterd_paint *paint, struct refusal *refusal)
{
    for (size_t kind = RASTERD_PAINT_LINEAR; kind <= RASTERD_PAINT_PATTERN; kind++) {
        struct scan rest = text;
        if (scan_prefix(&rest, functions[kind].name) && scan_char(&rest, '(')) {
            paint->kind = kind;
            return parse_function(rest, arena, paint, refusal);
        }
    }
    paint->kind = scan_equals(text, "none") ? RASTERD_PAINT_NONE : RASTERD_PAINT_COLOR;
    if (paint->kind == RASTERD_PAINT_NONE || color_parse(text, &paint->color, refusal) == 0)
        return 0;
    return refuse_paint(text, refusal);
}

static int check_gradient(const struct field *field, enum rasterd_paint_kind kind,
                          struct rasterd_gradient gradient, struct refusal *refusal)
{
    struct rasterd_length *lengths[4];
    for (size_t i = 0, count = gradient_lengths(kind, &gradient, lengths); i < count; i++)
        if (length_validate(field, lengths[i], refusal) < 0)
            return -EINVAL;
    if (kind == RASTERD_PAINT_RADIAL && gradient.radius.value < 0)
        return refuse(refusal, "R of %s must be at least 0", functions[kind].usage);
    if (kind == RASTERD_PAINT_CONIC && number_validate(field, gradient.angle, refusal) < 0)
        return -EINVAL;
    if (!gradient.stops || gradient.count < 1 || gradient.count > LIMIT_GRADIENT_STOPS)
        return refuse_stop_count(refusal, kind, gradient.stops ? gradient.count : 0);
    for (const struct rasterd_stop *stop = gradient.stops; stop < gradient.stops + gradient.count; stop++) {
        if (color_validate(&stop->color, refusal) < 0)
            return -EINVAL;
        if (stop->offset.given && !(stop->offset.value >= 0 && stop->offset.value <= 1))
            return refuse(refusal, "a stop's offset is from 0 to 1, or from 0%% to 100%%; got %s",
                          numeral_of_double(stop->offset.value).text);
    }
    return 0;
}

int paint_validate(const struct field *field, const struct rasterd_paint *paint, struct refusal *refusal)
{
    if (paint->kind == RASTERD_PAINT_COLOR)
        return color_validate(&paint->color, refusal);
    if (paint_is_gradient(paint) && paint->gradient)
        return check_gradient(field, paint->kind, *paint->gradient, refusal);
    if (paint->kind == RASTERD_PAINT_PATTERN && paint->asset)
        return name_validate(field, paint->asset, refusal);
    return paint->kind == RASTERD_PAINT_NONE ? 0 : refuse_code(refusal, field, paint->kind);
}

static void write_gradient(struct buffer *buffer, enum rasterd_paint_kind kind,
                           struct rasterd_gradient gradient)
{
    buffer_append_text(buffer, functions[kind].name);
    buffer_append_text(buffer, "(");
    struct rasterd_length *lengths[4];
    for (size_t i = 0, count = gradient_lengths(kind, &gradient, lengths); i < count; i++)
        length_write(buffer, *lengths[i], ",");
    if (kind == RASTERD_PAINT_CONIC)
        number_write(buffer, gradient.angle, ",");
    for (size_t i = 0; i < gradient.count; i++) {
        color_write(buffer, &gradient.stops[i].color);
        if (gradient.stops[i].offset.given) {
            buffer_append_text(buffer, "@");
            number_write(buffer, gradient.stops[i].offset.value, "");
        }
        buffer_append_text(buffer, i + 1 < gradient.count ? "," : ")");
    }
}

void paint_write(struct buffer *buffer, const struct rasterd_paint *paint)
{
    if (paint->kind == RASTERD_PAINT_NONE) {
        buffer_append_text(buffer, "none");
    } else if (paint->kind == RASTERD_PAINT_COLOR) {
        color_write(buffer, &paint->color);
    } else if (paint->kind == RASTERD_PAINT_PATTERN) {
        char word[LIMIT_NAME_BYTES + sizeof("pattern()")];
        (void)snprintf(word, sizeof(word), "pattern(%s)", paint->asset);
        words_write(buffer, word, false);
    } else {
        write_gradient(buffer, paint->kind, *paint->gradient);
    }
}
