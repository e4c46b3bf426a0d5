#include <errno.h>
#include <float.h>
#include <math.h>

#include "protocol/base64.h"
#include "protocol/color.h"
#include "protocol/number.h"
#include "protocol/paint.h"
#include "protocol/transform.h"
#include "protocol/value.h"

static bool looks_infinite(struct scan text)
{
    if (!scan_char(&text, '-'))
        scan_char(&text, '+');
    double value;
    return scan_equals(text, "nan") || scan_equals(text, "inf") || scan_equals(text, "infinity") ||
           (!scan_done(text) && ascii_is_digit(*text.at) && !scan_number(&text, &value));
}

int refuse_value(struct refusal *refusal, const struct field *field, struct scan text)
{
    refuse(refusal, "expected %s; got \"%s\"", field->allowed, excerpt(text.at, scan_length(text)).text);
    if (looks_infinite(text))
        return refuse_more(refusal, ", which is not a finite number");
    struct suggestion suggestion;
    suggestion_init(&suggestion, text.at, scan_length(text));
    for (size_t i = 0; i < field->word_count; i++)
        suggestion_offer(&suggestion, field->words[i]);
    if (field->type == RASTERD_TYPE_SWITCH) {
        suggestion_offer(&suggestion, "off");
        suggestion_offer(&suggestion, "on");
    }
    return refuse_suggest(refusal, &suggestion);
}

bool scan_measure(struct scan *text, struct rasterd_length *length)
{
    if (!scan_number(text, &length->value))
        return false;
    length->unit = scan_char(text, '%') ? RASTERD_UNIT_PERCENT : RASTERD_UNIT_PIXELS;
    if (length->unit == RASTERD_UNIT_PIXELS)
        scan_prefix(text, "px");
    return true;
}

static bool parse_number(const struct field *field, struct scan text, struct rasterd_number *number)
{
    number->given = scan_number(&text, &number->value);
    if (field->flags & FIELD_PERCENT && scan_char(&text, '%'))
        number->value /= 100;
    return number->given && scan_done(text);
}

static bool parse_integer(struct scan text, struct rasterd_integer *integer)
{
    double value;
    if (!scan_number(&text, &value) || !scan_done(text) || fabs(value) > 0x1p53 || value != trunc(value))
        return false;
    *integer = RASTERD_INTEGER((int64_t)value);
    return true;
}

static bool parse_duration(const struct field *field, struct scan text, struct rasterd_duration *duration)
{
    double value;
    if (!scan_number(&text, &value))
        return false;
    if (scan_equals(text, "ms"))
        value /= 1000;
    else if (scan_equals(text, "m"))
        value *= 60;
    else if (scan_equals(text, "h"))
        value *= 3600;
    else if (!scan_equals(text, "s") && !((value == 0 || field->flags & FIELD_BARE) && scan_done(text)))
        return false;
    *duration = RASTERD_SECONDS(value);
    return true;
}

static bool parse_switch(struct scan text, enum rasterd_switch *value)
{
    static const char *const words[] = {"on", "off", "true", "false", "yes", "no", "1", "0"};
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
        if (scan_equals(text, words[i])) {
            *value = RASTERD_SWITCH(i % 2 == 0);
            return true;
        }
    }
    return false;
}

/* Counted from 1, or 0 if it is none of them. */
static uint32_t word_number(const struct field *field, struct scan text)
{
    for (size_t i = 0; i < field->word_count; i++)
        if (scan_equals(text, field->words[i]))
            return i + 1;
    return 0;
}

static bool parse_integer_or_word(const struct field *field, struct scan text,
                                  struct rasterd_integer *integer)
{
    int64_t word = word_number(field, text);
    if (!word)
        return parse_integer(text, integer) && !field_integer_word(field, integer->value);
    *integer = RASTERD_INTEGER(field->flags & FIELD_HUNDREDS ? 100 * word : -word);
    return true;
}

static bool is_separator(char c)
{
    return c == ',' || ascii_is_space(c);
}

static struct scan first_item(struct scan list)
{
    struct scan item = {list.at, list.at};
    while (item.end != list.end && !is_separator(*item.end))
        item.end++;
    return item;
}

static size_t count_items(struct scan list)
{
    size_t count = 0;
    for (const char *at = list.at; at != list.end; at++)
        count += !is_separator(*at) && (at == list.at || is_separator(at[-1]));
    return count;
}

static bool scan_item_end(struct scan *list)
{
    return scan_separator(list) || scan_done(*list);
}

static int parse_set(const struct field *field, struct scan text, uint32_t *set, struct refusal *refusal)
{
    do {
        struct scan item = first_item(text);
        uint32_t number = word_number(field, item);
        if (!number)
            return refuse_value(refusal, field, item);
        *set |= 1U << (number - 1);
        text.at = item.end;
        scan_separator(&text);
    } while (!scan_done(text));
    return 0;
}

static bool parse_vector(const struct field *field, struct scan text, struct rasterd_vector *vector)
{
    double values[3];
    size_t count = 0;
    for (; count < 3 && !scan_done(text); count++) {
        if (!scan_number(&text, &values[count]))
            return false;
        if (field->flags & FIELD_PERCENT && scan_char(&text, '%'))
            values[count] /= 100;
        if (!scan_item_end(&text))
            return false;
    }
    if (count == 1 && field->flags & FIELD_UNIFORM)
        *vector = RASTERD_VECTOR(values[0], values[0], values[0]);
    else if (count == 3 && scan_done(text))
        *vector = RASTERD_VECTOR(values[0], values[1], values[2]);
    return vector->given;
}

static int parse_color(const struct field *field, struct scan text, struct rasterd_color *color,
                       struct refusal *refusal)
{
    struct scan rest = text;
    double gray;
    if (!(field->flags & FIELD_GRAY) || !scan_number(&rest, &gray) || !scan_done(rest))
        return color_parse(text, color, refusal);
    if (gray < 0 || gray > 1)
        return refuse_value(refusal, field, text);
    *color = RASTERD_RGB(gray, gray, gray);
    return 0;
}

static bool parse_clip_rect(struct scan text, struct rasterd_clip_rect *rect)
{
    if (!scan_prefix(&text, "rect(") || scan_done(text) || text.end[-1] != ')')
        return false;
    text = scan_trimmed((struct scan){text.at, text.end - 1});
    struct rasterd_length *sides[] = {&rect->x, &rect->y, &rect->w, &rect->h};
    for (size_t i = 0; i < 4; i++)
        if (!scan_measure(&text, sides[i]) || !scan_item_end(&text))
            return false;
    return scan_done(text);
}

static int parse_clip(const struct field *field, struct scan text, struct arena *arena,
                      struct rasterd_clip *clip, struct refusal *refusal)
{
    struct scan trimmed = scan_trimmed(text);
    if (!scan_done(trimmed) && ascii_lower(*trimmed.at) == 'm') {
        clip->kind = RASTERD_CLIP_PATH;
        return value_set_string(text, arena, &clip->path, refusal);
    }
    struct rasterd_clip_rect *rect = arena_alloc(arena, sizeof(*rect));
    if (!rect)
        return refuse_memory(refusal);
    *clip = (struct rasterd_clip){RASTERD_CLIP_RECT, .rect = rect};
    return parse_clip_rect(trimmed, rect) ? 0 : refuse_value(refusal, field, trimmed);
}

int value_set_string(struct scan text, struct arena *arena, const char **value, struct refusal *refusal)
{
    if (memchr(text.at, '\0', scan_length(text)))
        return refuse(refusal, "a string can't hold a NUL byte");
    *value = arena_string(arena, text.at, scan_length(text));
    return *value ? 0 : refuse_memory(refusal);
}

static int refuse_item(struct refusal *refusal, const struct field *field, struct scan list, size_t index)
{
    refuse_value(refusal, field, first_item(list));
    return refuse_more(refusal, " (item %zu of the list)", index + 1);
}

static int parse_points(const struct field *field, struct scan text, struct arena *arena,
                        struct rasterd_points *points, struct refusal *refusal)
{
    size_t count = count_items(text);
    bool has_percent = memchr(text.at, '%', scan_length(text));
    double *values = arena_alloc(arena, count * (sizeof(double) + has_percent));
    if (!values)
        return refuse_memory(refusal);
    uint8_t *percent = has_percent ? (uint8_t *)(values + count) : NULL;
    for (size_t i = 0; !scan_done(text); i++) {
        struct scan item = text;
        struct rasterd_length length;
        if (!scan_measure(&text, &length) || !scan_item_end(&text))
            return refuse_item(refusal, field, item, i);
        values[i] = length.value;
        if (percent)
            percent[i] = length.unit == RASTERD_UNIT_PERCENT;
    }
    *points = (struct rasterd_points){values, count, percent};
    return 0;
}

static bool store_element(const struct field *field, double number, void *values, size_t index)
{
    if (field->type == RASTERD_TYPE_FLOATS) {
        if (fabs(number) > FLT_MAX)
            return false;
        ((float *)values)[index] = (float)number;
        return true;
    }
    if (number < 0 || number > UINT32_MAX || number != (uint32_t)number)
        return false;
    ((uint32_t *)values)[index] = (uint32_t)number;
    return true;
}

static int parse_array(const struct field *field, struct scan text, struct arena *arena, void *value,
                       struct refusal *refusal)
{
    size_t count = count_items(text);
    void *values = arena_alloc(arena, count * ARRAY_ELEMENT);
    if (!values)
        return refuse_memory(refusal);
    for (size_t i = 0; !scan_done(text); i++) {
        struct scan item = text;
        double number;
        if (!scan_number(&text, &number) || !scan_item_end(&text) || !store_element(field, number, values, i))
            return refuse_item(refusal, field, item, i);
    }
    memcpy(value, &(struct array){values, count}, sizeof(struct array));
    return 0;
}

/* The types whose only error is refuse_value's. */
static bool parse_simple(const struct field *field, struct scan text, void *value)
{
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        return scan_measure(&text, value) && scan_done(text);
    case RASTERD_TYPE_NUMBER:
        return parse_number(field, text, value);
    case RASTERD_TYPE_INTEGER:
        return parse_integer_or_word(field, text, value);
    case RASTERD_TYPE_DURATION:
        return parse_duration(field, text, value);
    case RASTERD_TYPE_SWITCH:
        return parse_switch(text, value);
    case RASTERD_TYPE_CHOICE:
        *(uint32_t *)value = word_number(field, text);
        return *(uint32_t *)value;
    case RASTERD_TYPE_VECTOR:
        return parse_vector(field, text, value);
    default:
        return false;
    }
}

int value_parse(const struct field *field, struct scan text, struct arena *arena, void *value,
                struct refusal *refusal)
{
    struct scan trimmed = scan_trimmed(text);
    switch (field->type) {
    case RASTERD_TYPE_SET:
        return parse_set(field, trimmed, value, refusal);
    case RASTERD_TYPE_COLOR:
        return parse_color(field, trimmed, value, refusal);
    case RASTERD_TYPE_PAINT:
        return paint_parse(trimmed, arena, value, refusal);
    case RASTERD_TYPE_CLIP:
        return parse_clip(field, text, arena, value, refusal);
    case RASTERD_TYPE_TEXT:
    case RASTERD_TYPE_NAME:
    case RASTERD_TYPE_LAYER:
    case RASTERD_TYPE_PATH:
        return value_set_string(text, arena, value, refusal);
    case RASTERD_TYPE_TRANSFORM:
        return transform_parse(field, trimmed, arena, value, refusal);
    case RASTERD_TYPE_BYTES:
        return base64_parse(trimmed, arena, value, refusal);
    case RASTERD_TYPE_LENGTHS:
        return parse_points(field, scan_equals(trimmed, "none") ? scan_of("") : trimmed, arena, value,
                            refusal);
    case RASTERD_TYPE_POINTS:
        return parse_points(field, trimmed, arena, value, refusal);
    case RASTERD_TYPE_FLOATS:
    case RASTERD_TYPE_INDICES:
        return parse_array(field, trimmed, arena, value, refusal);
    default:
        return parse_simple(field, trimmed, value) ? 0 : refuse_value(refusal, field, text);
    }
}
