#include "tests/fuzz/grammar.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PICK(grammar, array) ((array)[grammar_below(grammar, COUNT(array))])
#define PRINT_ONE(grammar, ...) grammar_print(grammar, "%s", PICK(grammar, ((const char *[]){__VA_ARGS__})))

/* The arrays of a mesh have to agree, so nearly all have this many. */
enum { VERTICES = 6 };

size_t grammar_below(struct grammar *grammar, size_t count)
{
    grammar->random = grammar->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(grammar->random >> 33) % count;
}

void grammar_print(struct grammar *grammar, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_append_text(&grammar->text, text);
}

static double edge_number(struct grammar *grammar, double min, double max)
{
    static const double edges[] = {0,     1e-300, 1e-38, 1e-20, 1e-9, 1e-4, 0.5,  63.5, 90,   180, 360,
                                   16384, 32000,  1e6,   1e9,   1e12, 1e15, 1e19, 1e20, 1e25, 1e30};
    static const double nudges[] = {0, 0, -1, 1, -0.5, -1.0 / 256};
    double sign = grammar_one_in(grammar, 3) ? -1 : 1;
    switch (grammar_below(grammar, 4)) {
    case 0:
        return sign < 0 ? min : max;
    case 1:
        return sign * (ldexp(1, (int)grammar_below(grammar, 50) - 16) + PICK(grammar, nudges));
    default:
        return sign * PICK(grammar, edges);
    }
}

double grammar_number(struct grammar *grammar, double min, double max)
{
    double value = grammar_one_in(grammar, 8)   ? edge_number(grammar, min, max)
                   : grammar_one_in(grammar, 2) ? (double)grammar_below(grammar, 100)
                                                : ((double)grammar_below(grammar, 33) - 8) / 8;
    return fmin(fmax(value, min), max);
}

static void number(struct grammar *grammar, const struct field *field, const char *unit)
{
    grammar_print(grammar, "%.12g%s", grammar_number(grammar, field->min, field->max), unit);
}

static void lengths(struct grammar *grammar, const struct field *field, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        grammar_print(grammar, "%s", i ? "," : "");
        number(grammar, field, grammar_one_in(grammar, 8) ? "%" : "");
    }
}

/* These are small, so that they fall within a scene's view. */
static void numbers(struct grammar *grammar, const struct field *field, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = grammar_one_in(grammar, 6 + count) ? edge_number(grammar, field->min, field->max)
                                                          : ((double)grammar_below(grammar, 9) - 4) / 2;
        value = field->min < 0 ? value : fabs(value);
        grammar_print(grammar, "%s%.12g", i ? "," : "", fmin(fmax(value, field->min), field->max));
    }
}

static void integer(struct grammar *grammar, const struct field *field)
{
    if (field->word_count && grammar_one_in(grammar, 3)) {
        grammar_print(grammar, "%s", field->words[grammar_below(grammar, field->word_count)]);
        return;
    }
    grammar_print(grammar, "%.0f", ceil(grammar_number(grammar, field->min, field->max)));
}

/* The number of one of the bits that are set. */
static size_t one_of(struct grammar *grammar, uint32_t bits)
{
    size_t bit = grammar_below(grammar, 32);
    while (!(bits >> bit & 1))
        bit = grammar_below(grammar, 32);
    return bit;
}

static void color(struct grammar *grammar)
{
    PRINT_ONE(grammar, "red", "white", "#0000", "#12345678", "teal@50%", "#fc0", "rgb(1,2,3)", "navy@.01",
              "hsl(200,80%,50%)", "rgba(9,200,9,0.5)", "transparent", "black");
}

static void paint(struct grammar *grammar, const struct field *field)
{
    static const struct {
        const char *name;
        size_t lengths;
    } gradients[] = {{"linear", 4}, {"radial", 3}, {"conic", 3}};
    size_t kind = grammar_below(grammar, 2 * COUNT(gradients) + 1);
    if (kind >= COUNT(gradients)) {
        if (kind == COUNT(gradients))
            PRINT_ONE(grammar, "none", "pattern(a)", "pattern(b)");
        else
            color(grammar);
        return;
    }
    grammar_print(grammar, "%s(", gradients[kind].name);
    lengths(grammar, field, gradients[kind].lengths);
    for (size_t stops = 1 + grammar_below(grammar, 4); stops > 0; stops--) {
        PRINT_ONE(grammar, ",red", ",#fff8", ",#0000", ",navy", ",rgb(1,200,3)");
        if (grammar_one_in(grammar, 3))
            grammar_print(grammar, "@%.12g", grammar_number(grammar, 0, 1));
    }
    grammar_print(grammar, ")");
}

static void path(struct grammar *grammar)
{
    static const struct field coordinate = {.min = -1e12, .max = 1e12};
    static const struct {
        char letter;
        size_t lengths;
    } steps[] = {{'M', 2}, {'L', 2}, {'H', 1}, {'V', 1}, {'Q', 4},
                 {'T', 2}, {'C', 6}, {'S', 4}, {'A', 2}, {'Z'}};
    for (size_t i = 0, count = 2 + grammar_below(grammar, 5); i < count; i++) {
        size_t step = i ? grammar_below(grammar, COUNT(steps)) : 0;
        grammar_print(grammar, "%c", steps[step].letter + (grammar_one_in(grammar, 3) ? 'a' - 'A' : 0));
        if (steps[step].letter == 'A') {
            lengths(grammar, &coordinate, 2);
            grammar_print(grammar, ",%.12g", grammar_number(grammar, -1e12, 1e12));
            PRINT_ONE(grammar, ",0,0,", ",0,1,", ",1,0,", ",1,1,");
        }
        lengths(grammar, &coordinate, steps[step].lengths);
    }
}

static void transform(struct grammar *grammar, const struct field *field)
{
    static const struct {
        const char *name;
        size_t numbers;
    } steps[] = {{"translate", 2}, {"scale", 1}, {"scale", 2}, {"rotate", 1},
                 {"rotate", 3},    {"skewX", 1}, {"skewY", 1}, {"matrix", 6}};
    for (size_t count = 1 + grammar_below(grammar, 3); count > 0; count--) {
        size_t step = grammar_below(grammar, COUNT(steps));
        grammar_print(grammar, "%s(", steps[step].name);
        for (size_t i = 1; i <= steps[step].numbers; i++)
            number(grammar, field, i < steps[step].numbers ? "," : ")");
    }
}

static void text(struct grammar *grammar, const struct field *field)
{
    for (size_t count = strcmp(field->name, "string") == 0 ? 1 + grammar_below(grammar, 5) : 1; count > 0;
         count--)
        PRINT_ONE(grammar, "a", "Enter", "Tab", "1", "50%", "Wide office 12:30 ", " ", "\\n", "\\t",
                  "%H:%M:%S", "%A %-d %B %9999Y", "שלום", "مرحبا", "नमस्ते", "e\u0301\u0301\u0301", "日本語",
                  "😀", "👩\u200d🚀", "🇩🇪", "\u202e", "\u00ad", "\u2028", "\U0010fffd", "https://example.org/");
}

/* There are few, so that commands meet what others have made. */
static void name(struct grammar *grammar, const struct field *field)
{
    if (strcmp(field->name, "font") == 0)
        PRINT_ONE(grammar, "serif", "monospace", "DejaVu Sans", "Terminus", "Noto Color Emoji", "a,serif");
    else if (strcmp(field->name, "lang") == 0)
        PRINT_ONE(grammar, "de", "ar", "ja", "tr", "zh-TW");
    else if (strcmp(field->name, "zone") == 0)
        PRINT_ONE(grammar, "UTC", "Europe/Berlin", "Asia/Kathmandu", "a");
    else if (strcmp(field->name, "user") == 0)
        PRINT_ONE(grammar, "0", "1001", "1002");
    else if (strcmp(field->name, "animation") == 0)
        PRINT_ONE(grammar, "0", "1", "a", "all", "none");
    else if (!(field->flags & FIELD_EMPTY && grammar_one_in(grammar, 8)))
        PRINT_ONE(grammar, "a", "a", "a", "b", "b", "c", "main");
}

static void floats(struct grammar *grammar, const struct field *field)
{
    static const size_t counts[] = {1, 2, 3, 6, 8, 9, 12, 3 * VERTICES, 6 * VERTICES};
    if (strcmp(field->name, "times") == 0)
        grammar_print(grammar, "0,%.12g", grammar_number(grammar, 0, field->max));
    else
        numbers(grammar, field,
                field->one_of ? VERTICES * one_of(grammar, field->one_of) : PICK(grammar, counts));
}

static void words(struct grammar *grammar, const struct field *field, size_t count)
{
    for (size_t i = 0; i < count; i++)
        grammar_print(grammar, "%s%s", i ? "," : "", field->words[grammar_below(grammar, field->word_count)]);
}

static void list(struct grammar *grammar, const struct field *field)
{
    if (field->type == RASTERD_TYPE_POINTS) {
        lengths(grammar, field, field->min_count + 2 * grammar_below(grammar, 4));
    } else if (field->type == RASTERD_TYPE_LENGTHS) {
        lengths(grammar, field, 1 + grammar_below(grammar, 4));
    } else if (field->type == RASTERD_TYPE_FLOATS) {
        floats(grammar, field);
    } else if (field->type == RASTERD_TYPE_INDICES) {
        for (size_t left = 6 * (1 + grammar_below(grammar, 3)); left > 0; left--)
            grammar_print(grammar, "%zu%s", grammar_below(grammar, VERTICES), left > 1 ? "," : "");
    } else {
        PRINT_ONE(grammar, "/wAA", "/wAAAAD/", "gICAgA==");
    }
}

void grammar_value(struct grammar *grammar, const struct field *field)
{
    switch (field->type) {
    case RASTERD_TYPE_LENGTH:
        return lengths(grammar, field, 1);
    case RASTERD_TYPE_NUMBER:
        return number(grammar, field, "");
    case RASTERD_TYPE_INTEGER:
        return field->one_of ? grammar_print(grammar, "%zu", one_of(grammar, field->one_of))
                             : integer(grammar, field);
    case RASTERD_TYPE_DURATION:
        return number(grammar, field, grammar_one_in(grammar, 3) ? "ms" : "s");
    case RASTERD_TYPE_SWITCH:
        return PRINT_ONE(grammar, "on", "on", "off");
    case RASTERD_TYPE_CHOICE:
        return words(grammar, field, 1);
    case RASTERD_TYPE_SET:
        return words(grammar, field, 1 + grammar_below(grammar, 3));
    case RASTERD_TYPE_VECTOR:
        return numbers(grammar, field, field->flags & FIELD_UNIFORM && grammar_one_in(grammar, 2) ? 1 : 3);
    case RASTERD_TYPE_COLOR:
        return color(grammar);
    case RASTERD_TYPE_PAINT:
        return paint(grammar, field);
    case RASTERD_TYPE_CLIP:
        if (grammar_one_in(grammar, 2))
            return path(grammar);
        grammar_print(grammar, "rect(");
        lengths(grammar, field, 4);
        return grammar_print(grammar, ")");
    case RASTERD_TYPE_TEXT:
        return text(grammar, field);
    case RASTERD_TYPE_NAME:
        return name(grammar, field);
    case RASTERD_TYPE_LAYER:
        return PRINT_ONE(grammar, "a", "a", "b", "main", "a/b", "main/a", "a/b/c", "scene");
    case RASTERD_TYPE_PATH:
        return path(grammar);
    case RASTERD_TYPE_TRANSFORM:
        return transform(grammar, field);
    default:
        return list(grammar, field);
    }
}

void grammar_word(struct grammar *grammar, const struct verb *verb, size_t index)
{
    const struct field *field = &verb->fields[index];
    const char *quote = field->type == RASTERD_TYPE_TEXT || field->type == RASTERD_TYPE_NAME ? "\"" : "";
    grammar_print(grammar, " %s%s", index < verb->positional_count ? "" : field->label, quote);
    grammar_value(grammar, field);
    grammar_print(grammar, "%s", quote);
}

void grammar_line(struct grammar *grammar, const struct verb *verb)
{
    size_t optional = verb->positional_count - verb->required_count;
    size_t given = verb->required_count + grammar_below(grammar, optional + 1);
    size_t keys = verb->field_count - verb->positional_count, wanted = 1 + grammar_below(grammar, 5);
    grammar_print(grammar, "%s", verb->name);
    for (size_t i = 0; i < verb->field_count; i++)
        if (i < verb->positional_count ? i < given : grammar_below(grammar, keys + 2) < wanted)
            grammar_word(grammar, verb, i);
}
