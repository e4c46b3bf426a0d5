#include <errno.h>

#include "protocol/text.h"
#include "protocol/validate.h"
#include "protocol/value.h"
#include "protocol/words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What a long list of keys leaves of a refusal, for the last of them and a suggestion. */
enum { ROOM_AFTER_KEYS = 64 };

struct parser {
    struct arena *arena;
    struct refusal *refusal;
    struct command *command;
    uint64_t given;
    size_t positional; /* how many have been read */
    bool usage;        /* the refusal is for the command's form */
};

static int take_verb(struct parser *parser, struct scan word)
{
    const struct verb *verb = verb_by_name(word.at, scan_length(word));
    if (!verb) {
        parser->usage = true;
        refuse_verb(parser->refusal, word.at, scan_length(word));
        return -EINVAL;
    }
    parser->command = command_create(verb, parser->arena);
    if (!parser->command) {
        refuse_memory(parser->refusal);
        return -ENOMEM;
    }
    return 0;
}

static int take_value(struct parser *parser, const struct field *field, struct scan text)
{
    struct command *command = parser->command;
    parser->given |= field_bit(command->verb, field);
    int result = value_parse(field, text, parser->arena, command_slot(command, field), parser->refusal);
    if (result == -EINVAL)
        return refuse_in_field(parser->refusal, command->verb, field);
    return result < 0 ? result : field_validate(command, field, parser->refusal);
}

static int refuse_key(const struct verb *verb, struct scan key, struct refusal *refusal)
{
    refuse(refusal, "%s: unknown key \"%s\"", verb->name, excerpt(key.at, scan_length(key)).text);
    if (verb->field_count == verb->positional_count)
        return refuse_more(refusal, "; it takes none");
    struct suggestion suggestion;
    suggestion_init(&suggestion, key.at, scan_length(key));
    bool is_full = false;
    for (size_t i = verb->positional_count; i < verb->field_count; i++) {
        is_full = strlen(refusal->message) > sizeof(refusal->message) - ROOM_AFTER_KEYS;
        if (!is_full)
            refuse_more(refusal, i == verb->positional_count ? " (it takes %s" : " %s",
                        verb->fields[i].label);
        suggestion_offer(&suggestion, verb->fields[i].name);
    }
    refuse_more(refusal, is_full ? " and more)" : ")");
    return refuse_suggest(refusal, &suggestion);
}

static int take_key(struct parser *parser, struct scan key, struct scan text)
{
    const struct verb *verb = parser->command->verb;
    const struct field *field = field_by_name(verb, key.at, scan_length(key));
    if (field && !command_given(parser->command, field))
        return take_value(parser, field, text);
    parser->usage = true;
    if (!field)
        return refuse_key(verb, key, parser->refusal);
    if (field < verb->fields + verb->positional_count)
        return refuse(parser->refusal, "%s: %s is a positional argument, not a key; usage: %s", verb->name,
                      field->name, verb->usage);
    return refuse(parser->refusal, "%s: %s is given twice", verb->name, field->label);
}

static int take_positional(struct parser *parser, struct scan word)
{
    const struct verb *verb = parser->command->verb;
    const struct field *field = &verb->fields[parser->positional++];
    int result = take_value(parser, field, word);
    struct scan rest = word, key;
    if (result != -EINVAL || !words_key(&rest, &key) || !field_by_name(verb, key.at, scan_length(key)))
        return result;
    parser->usage = true;
    return refuse(parser->refusal, "%s: missing %s (%s) before \"%s\"; usage: %s", verb->name, field->label,
                  field->allowed, excerpt(word.at, scan_length(word)).text, verb->usage);
}

static bool wants_positional(const struct parser *parser)
{
    return parser->positional < parser->command->verb->positional_count;
}

/*
 * What `inject` takes depends on its kind, so a key may come in place of its optional arguments. The text to
 * type or scan stays data, whatever it looks like, unless it is given by name. `dump` may have
 * `user=` in place of its FILE.
 */
static bool is_positional(const struct parser *parser, struct scan word)
{
    const struct command *command = parser->command;
    struct scan key;
    if (!wants_positional(parser))
        return false;
    if (command->verb->kind == VERB_DUMP)
        return !words_key(&word, &key) || !field_by_name(command->verb, key.at, scan_length(key));
    if (command->verb->kind != VERB_INJECT || !parser->positional || !words_key(&word, &key))
        return true;
    return inject_lacks_text(&command->inject) && !scan_equals(key, "data") && !scan_equals(key, "text");
}

static int take_option(struct parser *parser, struct scan word)
{
    const char *equals = memchr(word.at, '=', scan_length(word));
    if (equals && equals != word.at)
        return take_key(parser, (struct scan){word.at, equals}, (struct scan){equals + 1, word.end});

    const struct verb *verb = parser->command->verb;
    const struct field *field = field_by_name(verb, word.at, scan_length(word));
    parser->usage = true;
    refuse(parser->refusal, "%s: unexpected argument \"%s\"; usage: %s%s", verb->name,
           excerpt(word.at, scan_length(word)).text, verb->usage,
           verb->field_count > verb->positional_count ? " [KEY=VALUE]..." : "");
    if (field && field >= verb->fields + verb->positional_count)
        return refuse_more(parser->refusal, "; write %sVALUE with no spaces", field->label);
    return scan_char(&word, '#') ? refuse_more(parser->refusal, "; a comment needs its own line") : -EINVAL;
}

static int finish(struct parser *parser)
{
    parser->usage = parser->positional < parser->command->verb->required_count;
    return command_validate_whole(parser->command, parser->given, parser->refusal);
}

static int parse_line(struct parser *parser, struct scan line)
{
    struct scan key, word;
    int result = words_next(&line, parser->arena, &word, parser->refusal);
    if (result == 0)
        result = take_verb(parser, word);
    while (result == 0 && words_remain(&line)) {
        bool positional = is_positional(parser, line);
        bool is_key = !positional && words_key(&line, &key);
        result = words_next(&line, parser->arena, &word, parser->refusal);
        if (result == 0)
            result = positional ? take_positional(parser, word)
                     : is_key   ? take_key(parser, key, word)
                                : take_option(parser, word);
    }
    return result == 0 ? finish(parser) : result;
}

static struct scan line_content(const char *text, size_t length)
{
    struct scan line = {text, text + length};
    scan_prefix(&line, BYTE_ORDER_MARK);
    return scan_trimmed(line);
}

/* Names what editors and web pages put in a line, and its author can't see. */
static void explain_lookalikes(struct scan line, struct refusal *refusal)
{
    static const char *const lookalikes[][2] = {
        {"\r", "a carriage return; lines end in LF or CRLF"},
        {"\xc2\xa0", "a no-break space, which does not part words"},
        {"\xe2\x80\x9c", "a curly quote, which does not quote"},
        {"\xe2\x80\x98", "a curly quote, which does not quote"},
        {"\xe2\x88\x92", "a Unicode minus sign in place of -"},
    };
    for (size_t i = 0; i < sizeof(lookalikes) / sizeof(lookalikes[0]); i++) {
        if (memmem(line.at, scan_length(line), lookalikes[i][0], strlen(lookalikes[i][0]))) {
            refuse_more(refusal, " (the line has %s)", lookalikes[i][1]);
            return;
        }
    }
}

int text_parse_line(const char *line, size_t length, struct arena *arena, struct command **command,
                    struct refusal *refusal)
{
    struct scan content = line_content(line, length);
    *command = NULL;
    if (scan_done(content))
        return 0;
    if (*content.at == '#') {
        /* A file whose lines end in CR alone would pass as one long comment. */
        bool hides_lines = memchr(content.at, '\r', scan_length(content));
        return hides_lines ? refuse(refusal, "a comment has a carriage return; lines end in LF or CRLF") : 0;
    }
    struct arena_mark mark = arena_mark(arena);
    struct parser parser = {.arena = arena, .refusal = refusal};
    int result = parse_line(&parser, content);
    if (result == 0)
        *command = parser.command;
    else
        arena_rewind(arena, mark);
    if (result == -EINVAL)
        explain_lookalikes(content, refusal);
    return result;
}

int text_parse_words(size_t count, char *const *words, struct arena *arena, struct command **command,
                     bool *usage, struct refusal *refusal)
{
    struct arena_mark mark = arena_mark(arena);
    struct parser parser = {.arena = arena, .refusal = refusal};
    int result = take_verb(&parser, scan_of(words[0]));
    for (size_t i = 1; i < count && result == 0; i++) {
        struct scan word = scan_of(words[i]);
        result = is_positional(&parser, word) ? take_positional(&parser, word) : take_option(&parser, word);
    }
    if (result == 0)
        result = finish(&parser);
    if (result < 0)
        arena_rewind(arena, mark);
    *command = result < 0 ? NULL : parser.command;
    if (usage)
        *usage = parser.usage;
    return result;
}

static struct scan scan_bare_word(struct scan *line)
{
    scan_spaces(line);
    const char *start = line->at;
    while (!scan_done(*line) && !ascii_is_space(*line->at))
        line->at++;
    return (struct scan){start, line->at};
}

const struct verb *text_peek_verb(const char *line, size_t length)
{
    struct scan content = line_content(line, length), word = scan_bare_word(&content);
    return verb_by_name(word.at, scan_length(word));
}

const char *text_peek_name(const char *line, size_t length, struct arena *arena)
{
    struct scan content = line_content(line, length), word;
    struct refusal ignored;
    scan_bare_word(&content);
    if (!words_remain(&content) || words_next(&content, arena, &word, &ignored) < 0)
        return NULL;
    return arena_string(arena, word.at, scan_length(word));
}

bool text_peek_more(const char *piece, size_t length)
{
    struct scan rest = {piece, piece + length};
    while (!scan_done(rest)) {
        struct scan word = scan_bare_word(&rest);
        if (!scan_prefix(&word, "more="))
            continue;
        if (!scan_char(&word, '"'))
            scan_char(&word, '\'');
        if (scan_prefix(&word, "on") || scan_prefix(&word, "true") || scan_prefix(&word, "yes") ||
            scan_prefix(&word, "1"))
            return true;
    }
    return false;
}
