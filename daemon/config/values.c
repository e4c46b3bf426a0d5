#include "config/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "output/output.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

bool value_read_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text = skip_spaces(*text + strlen(word));
    return true;
}

bool value_read_number(const char **text, int low, int high, int *number)
{
    char *end;
    long value = strtol(*text, &end, 10);
    if (end == *text || value < low || value > high)
        return false;
    *number = (int)value;
    *text = skip_spaces(end);
    return true;
}

bool value_read_size(const char **text, int *width, int *height)
{
    return value_read_number(text, 1, OUTPUT_MAX_SIDE, width) &&
           (value_read_word(text, "x") || value_read_word(text, "\u00d7")) &&
           value_read_number(text, 1, OUTPUT_MAX_SIDE, height);
}

bool value_read_rate(const char **text, int *mhz)
{
    char *end;
    double hertz = strtod(*text, &end);
    if (!isdigit((unsigned char)**text) || hertz < 1 || hertz > 1000)
        return false;
    *mhz = (int)(hertz * 1000 + 0.5);
    *text = skip_spaces(end);
    value_read_word(text, "Hz");
    return true;
}

bool value_read_duration(const char **text, int64_t *ns)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}};
    char *end;
    double seconds = strtod(*text, &end);
    if (!isdigit((unsigned char)**text))
        return false;
    *text = skip_spaces(end);
    int unit = 0;
    while (!value_read_word(text, units[unit].name))
        unit++;
    seconds *= units[unit].seconds;
    if (seconds > 366 * 24 * 3600)
        return false;
    *ns = (int64_t)(seconds * NS_PER_S + 0.5);
    return true;
}

int value_refuse(struct refusal *refusal, const char *expected, const char *value, const char *const *words)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, value, strlen(value));
    for (; words && *words; words++)
        suggestion_offer(&suggestion, *words);
    refuse(refusal, "takes %s, not \"%s\"", expected, excerpt(value, strlen(value)).text);
    return refuse_suggest(refusal, &suggestion);
}

int value_choose(const char *value, const char *const *words, struct refusal *refusal)
{
    struct refusal list = {0};
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(value, words[i]) == 0)
            return i;
        refuse_more(&list, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    }
    return value_refuse(refusal, list.message, value, words);
}

int value_switch(const char *value, struct refusal *refusal)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1", NULL};
    int index = value_choose(value, words, refusal);
    return index < 0 ? value_refuse(refusal, "on or off", value, NULL) : index % 2;
}

int value_copy(char *to, size_t size, const char *value, struct refusal *refusal)
{
    if (!*value || strlen(value) >= size)
        return refuse(refusal, "takes 1 to %zu bytes, not %zu", size - 1, strlen(value));
    snprintf(to, size, "%s", value);
    return 0;
}
