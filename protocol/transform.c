#include "protocol/transform.h"

#include <errno.h>
#include <math.h>

#include "protocol/limits.h"
#include "protocol/number.h"
#include "protocol/validate.h"
#include "protocol/value.h"

/* In the masks, bit n stands for a count of n arguments, or for argument n. */
static const struct function {
    const char *name, *usage;
    unsigned counts, horizontal, vertical, angles;
} functions[] = {
    [RASTERD_STEP_MATRIX] = {"matrix", "matrix(A,B,C,D,E,F)", 1 << 6, 1 << 4, 1 << 5},
    [RASTERD_STEP_TRANSLATE] = {"translate", "translate(X[,Y])", 1 << 1 | 1 << 2, 1 << 0, 1 << 1},
    [RASTERD_STEP_SCALE] = {"scale", "scale(X[,Y])", 1 << 1 | 1 << 2},
    [RASTERD_STEP_ROTATE] = {"rotate", "rotate(ANGLE[,CX,CY])", 1 << 1 | 1 << 3, 1 << 1, 1 << 2, 1 << 0},
    [RASTERD_STEP_SKEW_X] = {"skewx", "skewX(ANGLE)", 1 << 1, .angles = 1 << 0},
    [RASTERD_STEP_SKEW_Y] = {"skewy", "skewY(ANGLE)", 1 << 1, .angles = 1 << 0},
};

size_t transform_step_size(enum rasterd_step_kind kind)
{
    bool known = kind >= RASTERD_STEP_MATRIX && kind <= RASTERD_STEP_SKEW_Y;
    return known ? (size_t)(31 - __builtin_clz(functions[kind].counts)) : 0;
}

struct affine {
    double a, b, c, d, e, f;
};

static struct affine rotation(double degrees, double x, double y)
{
    int quarters;
    double rest = remquo(degrees, 90, &quarters) * (M_PI / 180);
    const double cosines[] = {cos(rest), -sin(rest), -cos(rest), sin(rest)};
    double cosine = cosines[quarters & 3], sine = cosines[(quarters + 3) & 3];
    return (struct affine){cosine, sine, -sine, cosine, x - cosine * x + sine * y, y - sine * x - cosine * y};
}

static double slope(double degrees)
{
    return tan(remainder(degrees, 180) * (M_PI / 180));
}

static struct affine affine_of(const struct rasterd_step *step, double width, double height)
{
    double v[6];
    for (size_t i = 0; i < 6; i++) {
        double whole = functions[step->kind].horizontal >> i & 1 ? width : height;
        v[i] = step->percent >> i & 1 ? step->values[i] * whole / 100 : step->values[i];
    }
    switch (step->kind) {
    case RASTERD_STEP_TRANSLATE:
        return (struct affine){1, 0, 0, 1, v[0], v[1]};
    case RASTERD_STEP_SCALE:
        return (struct affine){v[0], 0, 0, v[1], 0, 0};
    case RASTERD_STEP_ROTATE:
        return rotation(v[0], v[1], v[2]);
    case RASTERD_STEP_SKEW_X:
        return (struct affine){1, 0, slope(v[0]), 1, 0, 0};
    case RASTERD_STEP_SKEW_Y:
        return (struct affine){1, slope(v[0]), 0, 1, 0, 0};
    default:
        return (struct affine){v[0], v[1], v[2], v[3], v[4], v[5]};
    }
}

void transform_resolve(const struct rasterd_transform *transform, double width, double height,
                       double matrix[6])
{
    struct affine m = {1, 0, 0, 1, 0, 0};
    for (size_t i = 0; i < transform->count; i++) {
        struct affine n = affine_of(&transform->steps[i], width, height);
        m = (struct affine){m.a * n.a + m.c * n.b, m.b * n.a + m.d * n.b,       m.a * n.c + m.c * n.d,
                            m.b * n.c + m.d * n.d, m.a * n.e + m.c * n.f + m.e, m.b * n.e + m.d * n.f + m.f};
    }
    memcpy(matrix, (const double[]){m.a, m.b, m.c, m.d, m.e, m.f}, 6 * sizeof(double));
}

/* From after the function's name to after its closing parenthesis. */
static bool scan_arguments(struct scan *text, struct rasterd_step *step)
{
    const struct function *function = &functions[step->kind];
    scan_spaces(text);
    if (!scan_char(text, '('))
        return false;
    scan_spaces(text);
    size_t count = 0;
    for (; !scan_char(text, ')'); count++) {
        if (count)
            scan_separator(text);
        if (count == 6 || !scan_number(text, &step->values[count]))
            return false;
        if (function->angles >> count & 1)
            scan_prefix(text, "deg");
        else if ((function->horizontal | function->vertical) >> count & 1 && !scan_prefix(text, "px"))
            step->percent |= (uint32_t)scan_char(text, '%') << count;
        scan_spaces(text);
    }
    if (step->kind == RASTERD_STEP_SCALE && count == 1)
        step->values[1] = step->values[0];
    return function->counts >> count & 1;
}

static int parse_step(const struct field *field, struct scan *text, struct rasterd_step *step,
                      struct refusal *refusal)
{
    struct scan start = *text, name = {text->at, text->at};
    while (name.end != text->end && ascii_is_letter(*name.end))
        name.end++;
    text->at = name.end;
    struct suggestion suggestion;
    suggestion_init(&suggestion, name.at, scan_length(name));
    for (size_t kind = RASTERD_STEP_MATRIX; kind <= RASTERD_STEP_SKEW_Y; kind++) {
        if (!scan_equals(name, functions[kind].name))
            continue;
        *step = (struct rasterd_step){.kind = kind};
        if (scan_arguments(text, step))
            return 0;
        return refuse(refusal, "expected %s; got \"%s\"%s", functions[kind].usage,
                      excerpt(start.at, scan_length(start)).text,
                      start.end[-1] == ')' ? "" : " (a transform with spaces needs quotes)");
    }
    for (size_t kind = RASTERD_STEP_MATRIX; kind <= RASTERD_STEP_SKEW_Y; kind++)
        suggestion_offer(&suggestion, functions[kind].name);
    refuse_value(refusal, field, start);
    return refuse_suggest(refusal, &suggestion);
}

static int refuse_step_count(struct refusal *refusal)
{
    return refuse(refusal, "too many functions; the limit is %d", LIMIT_TRANSFORM_STEPS);
}

int transform_parse(const struct field *field, struct scan text, struct arena *arena,
                    struct rasterd_transform *transform, struct refusal *refusal)
{
    struct rasterd_step steps[LIMIT_TRANSFORM_STEPS];
    size_t count = 0;
    if (scan_equals(text, "none"))
        text.at = text.end;
    for (; !scan_done(text); scan_separator(&text)) {
        if (count == LIMIT_TRANSFORM_STEPS)
            return refuse_step_count(refusal);
        if (parse_step(field, &text, &steps[count++], refusal) < 0)
            return -EINVAL;
    }
    *transform = (struct rasterd_transform){arena_copy(arena, steps, count * sizeof(*steps)), count};
    return transform->steps ? 0 : refuse_memory(refusal);
}

int transform_validate(const struct field *field, const struct rasterd_transform *transform,
                       struct refusal *refusal)
{
    if (transform->count > LIMIT_TRANSFORM_STEPS)
        return refuse_step_count(refusal);
    for (const struct rasterd_step *step = transform->steps; step < transform->steps + transform->count;
         step++) {
        size_t size = transform_step_size(step->kind);
        if (!size)
            return refuse_code(refusal, field, step->kind);
        const struct function *function = &functions[step->kind];
        if (step->percent & ~(function->horizontal | function->vertical))
            return refuse(refusal, "only a position in %s can be a percentage", function->usage);
        for (size_t i = 0; i < size; i++)
            if (number_validate(field, step->values[i], refusal) < 0)
                return -EINVAL;
    }
    return 0;
}

void transform_write(struct buffer *buffer, const struct rasterd_transform *transform)
{
    buffer_append_text(buffer, transform->count ? "" : "none");
    for (const struct rasterd_step *step = transform->steps; step < transform->steps + transform->count;
         step++) {
        buffer_append_text(buffer, step == transform->steps ? "" : ",");
        buffer_append_text(buffer, functions[step->kind].name);
        for (size_t i = 0; i < transform_step_size(step->kind); i++) {
            buffer_append_text(buffer, i ? "," : "(");
            number_write(buffer, step->values[i], step->percent >> i & 1 ? "%" : "");
        }
        buffer_append_text(buffer, ")");
    }
}
