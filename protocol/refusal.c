#include "protocol/refusal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/limits.h"
#include "protocol/scan.h"
#include "protocol/utf8.h"

/* Effort counts the cells of the distance table, so a whole search takes a few milliseconds at most. */
enum { MAX_DISTANCE = 3, MAX_EFFORT = 2000000 };

__attribute__((format(printf, 3, 0))) static int refuse_at(struct refusal *refusal, size_t start,
                                                           const char *format, va_list arguments)
{
    char text[sizeof(refusal->message)];
    vsnprintf(text, sizeof(text) - start, format, arguments);
    memcpy(refusal->message + start, text, strlen(text) + 1);
    return -EINVAL;
}

int refuse(struct refusal *refusal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = refuse_at(refusal, 0, format, arguments);
    va_end(arguments);
    return result;
}

int refuse_more(struct refusal *refusal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = refuse_at(refusal, strlen(refusal->message), format, arguments);
    va_end(arguments);
    return result;
}

int refuse_memory(struct refusal *refusal)
{
    refuse(refusal, "out of memory, or past this user's memory limit");
    return -ENOMEM;
}

struct excerpt excerpt(const char *word, size_t length)
{
    struct excerpt result = {0};
    size_t used = 0;
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t character;
        size = utf8_decode(word + at, length - at, &character);
        if (used + size + sizeof("...") > sizeof(result.text)) {
            memcpy(result.text + used, "...", sizeof("..."));
            break;
        }
        bool printable = character != UTF8_INVALID && !utf8_is_control(character);
        used += utf8_encode(printable ? character : '?', result.text + used);
    }
    return result;
}

void suggestion_init(struct suggestion *suggestion, const char *word, size_t length)
{
    size_t near = 1 + length / 4;
    *suggestion = (struct suggestion){
        .word = word, .length = length, .distance = 1 + (near < MAX_DISTANCE ? near : MAX_DISTANCE)};
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours, in any letter case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint16_t rows[3][LIMIT_NAME_BYTES + 1];
    for (size_t i = 0; i <= a_length; i++) {
        uint16_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            char from = ascii_lower(a[i - 1]), to = ascii_lower(b[j - 1]);
            size_t cost = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (from != to));
            if (i > 1 && j > 1 && from == ascii_lower(b[j - 2]) && to == ascii_lower(a[i - 2]))
                cost = least(cost, two_above[j - 2] + 1);
            row[j] = cost;
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    if (suggestion->effort > MAX_EFFORT || suggestion->length > LIMIT_NAME_BYTES)
        return;
    size_t length = strnlen(name, LIMIT_NAME_BYTES + 1);
    size_t shorter = least(length, suggestion->length), longer = length + suggestion->length - shorter;
    suggestion->effort += length;
    if (length > LIMIT_NAME_BYTES || shorter == 0)
        return;
    /* An abbreviation or a longer form, such as "rectangle", is near too, but any close spelling wins. */
    size_t common = 0;
    while (common < shorter && ascii_lower(name[common]) == ascii_lower(suggestion->word[common]))
        common++;
    if (common == shorter && shorter >= 3 && !suggestion->best)
        suggestion->best = name;
    if (longer - shorter >= suggestion->distance)
        return;
    suggestion->effort += (shorter - common) * (longer - common);
    size_t distance =
        edit_distance(suggestion->word + common, suggestion->length - common, name + common, length - common);
    if (distance < suggestion->distance && distance < longer) {
        suggestion->distance = distance;
        suggestion->best = name;
    }
}

int refuse_suggest(struct refusal *refusal, const struct suggestion *suggestion)
{
    return suggestion->best ? refuse_more(refusal, "; did you mean \"%s\"?", suggestion->best) : -EINVAL;
}
