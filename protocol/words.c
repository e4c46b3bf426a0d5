#include "protocol/words.h"

#include <stdio.h>

#include "protocol/utf8.h"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

bool words_key(struct scan *line, struct scan *key)
{
    struct scan rest = *line;
    while (!scan_done(rest) && (ascii_is_letter(*rest.at) || ascii_is_digit(*rest.at) || *rest.at == '_'))
        rest.at++;
    *key = (struct scan){line->at, rest.at};
    if (scan_done(*key) || !scan_char(&rest, '='))
        return false;
    *line = rest;
    return true;
}

/* Reads what follows a backslash, and gives the bytes written or 0. They are never more than were read. */
static size_t unescape_one(struct scan *text, char *out)
{
    static const char escapes[][2] = {{'"', '"'}, {'\\', '\\'}, {'n', '\n'}, {'t', '\t'}};
    for (size_t i = 0; i < sizeof(escapes) / sizeof(escapes[0]); i++) {
        if (scan_char(text, escapes[i][0])) {
            *out = escapes[i][1];
            return 1;
        }
    }
    if (!scan_char(text, 'u') || !scan_char(text, '{'))
        return 0;
    uint32_t character = 0;
    for (; !scan_done(*text) && ascii_hex(*text->at) >= 0 && character < UTF8_INVALID; text->at++)
        character = character * 16 + (uint32_t)ascii_hex(*text->at);
    return character && scan_char(text, '}') ? utf8_encode(character, out) : 0;
}

static int unescape(struct scan prefix, struct scan quoted, bool escapes, struct arena *arena,
                    struct scan *word, struct refusal *refusal)
{
    char *copy = arena_alloc(arena, scan_length(prefix) + scan_length(quoted));
    if (!copy)
        return refuse_memory(refusal);
    char *out = mempcpy(copy, prefix.at, scan_length(prefix));
    while (!scan_done(quoted)) {
        const char *start = quoted.at;
        if (!escapes || !scan_char(&quoted, '\\')) {
            *out++ = *quoted.at++;
            continue;
        }
        size_t size = unescape_one(&quoted, out);
        if (!size)
            return refuse(refusal,
                          "bad escape at \"%s\": double quotes take \\\", \\\\, \\n, \\t and \\u{HEX} of a "
                          "character other than 0; single quotes are literal",
                          excerpt(start, (size_t)(quoted.end - start)).text);
        out += size;
    }
    *word = (struct scan){copy, out};
    return 0;
}

static int read_quoted(struct scan *line, struct scan prefix, struct arena *arena, struct scan *word,
                       struct refusal *refusal)
{
    char quote = *prefix.end;
    struct scan quoted = {prefix.end + 1, prefix.end + 1};
    bool escapes = false;
    for (; quoted.end != line->end && *quoted.end != quote; quoted.end++) {
        if (quote == '"' && *quoted.end == '\\' && quoted.end + 1 != line->end) {
            escapes = true;
            quoted.end++;
        }
    }
    if (quoted.end == line->end)
        return refuse(refusal, "unterminated quote: the line ends before the closing %c of %s", quote,
                      excerpt(line->at, scan_length(*line)).text);
    line->at = quoted.end + 1;
    if (!scan_done(*line) && !is_blank(*line->at))
        return refuse(refusal, "a closing quote must end its word, but \"%s\" follows",
                      excerpt(line->at, scan_length(*line)).text);
    if (escapes || !scan_done(prefix))
        return unescape(prefix, quoted, escapes, arena, word, refusal);
    *word = quoted;
    return 0;
}

int words_next(struct scan *line, struct arena *arena, struct scan *word, struct refusal *refusal)
{
    const char *at = line->at;
    for (; at != line->end && !is_blank(*at); at++)
        if ((*at == '"' || *at == '\'') && (at == line->at || at[-1] == '='))
            return read_quoted(line, (struct scan){line->at, at}, arena, word, refusal);
    *word = (struct scan){line->at, at};
    line->at = at;
    return 0;
}

static bool needs_quotes(struct scan text)
{
    if (scan_done(text))
        return true;
    while (!scan_done(text)) {
        uint32_t character;
        text.at += utf8_decode(text.at, scan_length(text), &character);
        if (character == UTF8_INVALID || utf8_is_control(character) ||
            (character < 0x80 && strchr(" \"'\\=", (int)character)))
            return true;
    }
    return false;
}

static void write_quoted(struct buffer *buffer, struct scan text, bool json)
{
    buffer_append_text(buffer, "\"");
    while (!scan_done(text)) {
        uint32_t character;
        text.at += utf8_decode(text.at, scan_length(text), &character);
        char piece[16] = {0};
        if (character == '"' || character == '\\')
            snprintf(piece, sizeof(piece), "\\%c", (int)character);
        else if (character == '\n' || character == '\t')
            snprintf(piece, sizeof(piece), "\\%c", character == '\n' ? 'n' : 't');
        else if (utf8_is_control(character))
            snprintf(piece, sizeof(piece), json ? "\\u%04x" : "\\u{%x}", character);
        else
            utf8_encode(character == UTF8_INVALID ? 0xfffd : character, piece);
        buffer_append_text(buffer, piece);
    }
    buffer_append_text(buffer, "\"");
}

void words_write(struct buffer *buffer, const char *text, bool always_quote)
{
    if (always_quote || needs_quotes(scan_of(text)))
        write_quoted(buffer, scan_of(text), false);
    else
        buffer_append_text(buffer, text);
}

void words_write_json(struct buffer *buffer, const char *text)
{
    write_quoted(buffer, scan_of(text), true);
}
