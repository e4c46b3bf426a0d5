#include "tests/fuzz/mutate.h"

#include "protocol/base64.h"
#include "protocol/planes.h"
#include "protocol/text.h"
#include "protocol/upload.h"
#include "tests/fuzz/fuzz.h"

enum { GROWTH = 32, ATTEMPTS = 4, MOST_PIXEL_BYTES = 1500 };

struct scan take_line(struct scan *rest)
{
    const char *newline = memchr(rest->at, '\n', scan_length(*rest));
    struct scan line = {rest->at, newline ? newline : rest->end};
    rest->at = newline ? newline + 1 : rest->end;
    return line;
}

struct scan random_line(struct grammar *grammar, struct scan text)
{
    struct scan chosen = text;
    for (size_t seen = 1; !scan_done(text); seen++) {
        struct scan line = take_line(&text);
        if (grammar_one_in(grammar, seen))
            chosen = line;
    }
    return chosen;
}

static void copy(struct grammar *grammar, const char *from, const char *to)
{
    buffer_append(&grammar->text, from, (size_t)(to - from));
}

void mutate_bytes(struct grammar *grammar, struct scan line)
{
    size_t size = scan_length(line);
    char *room = buffer_reserve(&grammar->text, size + GROWTH);
    memcpy(room, line.at, size);
    grammar->text.length += LLVMFuzzerMutate((uint8_t *)room, size, size + GROWTH);
}

static bool in_number(char c)
{
    return ascii_is_digit(c) || c == '.' || c == '-' || c == '+';
}

void mutate_number(struct grammar *grammar, struct scan line)
{
    struct scan chosen = {line.end, line.end};
    size_t seen = 0;
    for (const char *at = line.at; at < line.end; at++) {
        const char *start = at;
        while (at < line.end && (in_number(*at) || (at > start && *at == 'e')))
            at++;
        if (at > start && grammar_one_in(grammar, ++seen))
            chosen = (struct scan){start, at};
        if (at == line.end)
            break;
    }
    copy(grammar, line.at, chosen.at);
    double number = grammar_number(grammar, -1e30, 1e30);
    for (int i = 0; i < ATTEMPTS && number > -2 && number < 100; i++)
        number = grammar_number(grammar, -1e30, 1e30);
    grammar_print(grammar, "%.12g", number);
    copy(grammar, chosen.end, line.end);
}

/* The word that sets a key, with the space before it; or else the line's empty end. */
static struct scan find_key(struct scan line, const char *label)
{
    bool quoted = false;
    struct scan found = {line.end, line.end};
    for (const char *at = line.at; at < line.end; at++) {
        quoted ^= *at == '"';
        if (quoted || *at != ' ')
            continue;
        if (found.at < at)
            return (struct scan){found.at, at};
        if (scan_prefix(&(struct scan){at + 1, line.end}, label))
            found.at = at;
    }
    return found;
}

static void mutate_key(struct grammar *grammar, struct scan line, const struct verb *verb)
{
    size_t index =
        verb->positional_count + grammar_below(grammar, verb->field_count - verb->positional_count);
    struct scan old = find_key(line, verb->fields[index].label);
    copy(grammar, line.at, old.at);
    copy(grammar, old.end, line.end);
    if (scan_done(old) || !grammar_one_in(grammar, 3))
        grammar_word(grammar, verb, index);
}

static size_t pixel_bytes(const struct command *command)
{
    struct refusal refusal;
    if (command->verb->kind == VERB_BITMAP && upload_check_frames(&command->bitmap, &refusal) < 0)
        return 0;
    if (command->verb->kind == VERB_PLANES)
        return planes_layout(&command->planes).bytes;
    return upload_has_pixels(command->verb) ? upload_pixel_count(command) * upload_pixels(command).depth : 0;
}

/* Pixels must be as many as the other keys say, which chance would seldom bring about. */
static void fit_pixels(struct grammar *grammar, size_t start, size_t count)
{
    struct buffer *text = &grammar->text;
    struct scan line = {text->data + start, text->data + text->length}, old = find_key(line, "pixels=");
    memmove(text->data + (old.at - text->data), old.end, (size_t)(line.end - old.end));
    text->length -= scan_length(old);
    uint8_t bytes[MOST_PIXEL_BYTES];
    bool opaque = grammar_one_in(grammar, 2);
    for (size_t i = 0; i < count; i++)
        bytes[i] = opaque && i % 4 == 3 ? 255 : (uint8_t)grammar_below(grammar, 256);
    grammar_print(grammar, " pixels=");
    base64_write(text, bytes, count);
}

/* Whether the line that was written from `start` on is valid. */
static bool settle(struct grammar *grammar, size_t start)
{
    struct arena arena = {0};
    struct command *command = NULL;
    struct refusal refusal;
    bool valid = grammar->text.length > start &&
                 text_parse_line(grammar->text.data + start, grammar->text.length - start, &arena, &command,
                                 &refusal) == 0;
    size_t count = valid && command ? pixel_bytes(command) : 0;
    if (count > 0 && count <= MOST_PIXEL_BYTES)
        fit_pixels(grammar, start, count);
    arena_finish(&arena);
    return valid && count <= MOST_PIXEL_BYTES;
}

static void mutate_command(struct grammar *grammar, struct scan line)
{
    const struct verb *verb = text_peek_verb(line.at, scan_length(line));
    size_t start = grammar->text.length;
    for (int i = 0; i < ATTEMPTS && (i == 0 || !settle(grammar, start)); i++) {
        grammar->text.length = start;
        if (verb && verb->field_count > verb->positional_count && !grammar_one_in(grammar, 3))
            mutate_key(grammar, line, verb);
        else
            mutate_number(grammar, line);
    }
}

void invent_command(struct grammar *grammar)
{
    const struct verb *verb = &verbs[grammar_below(grammar, VERB_COUNT)];
    size_t start = grammar->text.length;
    for (int i = 0; i < 2 * ATTEMPTS && (i == 0 || !settle(grammar, start)); i++) {
        grammar->text.length = start;
        grammar_line(grammar, verb);
    }
}

size_t mutate_replace(struct grammar *grammar, struct scan part, uint8_t *data, size_t size, size_t most)
{
    size_t start = (size_t)(part.at - (char *)data), end = start + scan_length(part);
    size_t length = grammar->text.length, grown = size - scan_length(part) + length;
    if (grown <= most) {
        memmove(data + start + length, data + end, size - end);
        if (length > 0)
            memcpy(data + start, grammar->text.data, length);
        size = grown;
    }
    buffer_finish(&grammar->text);
    return size;
}

size_t mutate_script(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct grammar grammar = {seed};
    struct scan script = scan_bytes(data, size), line = random_line(&grammar, script);
    size_t choice = grammar_below(&grammar, 16);
    if (choice < 7) {
        mutate_command(&grammar, line);
    } else if (choice < 9) {
        mutate_bytes(&grammar, line);
    } else if (choice < 10) {
        line.end += line.end < script.end;
    } else {
        line.at = line.end;
        grammar_print(&grammar, "\n");
        if (choice < 14)
            invent_command(&grammar);
        else
            mutate_command(&grammar, random_line(&grammar, script));
    }
    return mutate_replace(&grammar, line, data, size, most);
}

size_t splice_scripts(struct scan first, struct scan second, uint8_t *out, size_t most, unsigned seed)
{
    struct grammar grammar = {seed};
    size_t size = scan_length(first) < most ? scan_length(first) : most;
    memcpy(out, first.at, size);
    second.at = random_line(&grammar, second).at;
    for (size_t lines = 1 + grammar_below(&grammar, 8); lines > 0 && !scan_done(second); lines--) {
        struct scan line = take_line(&second);
        grammar_print(&grammar, "\n");
        copy(&grammar, line.at, line.end);
    }
    const char *place = random_line(&grammar, scan_bytes(out, size)).end;
    return mutate_replace(&grammar, (struct scan){place, place}, out, size, most);
}
