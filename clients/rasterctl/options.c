#include "clients/rasterctl/options.h"

#include <ctype.h>
#include <getopt.h>
#include <rasterd.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/limits.h"
#include "protocol/refusal.h"
#include "protocol/text.h"
#include "protocol/utf8.h"

static const struct option known[] = {
    {"socket", required_argument, NULL, 's'}, {"json", no_argument, NULL, 'j'},
    {"print", no_argument, NULL, 'p'},        {"lossy", no_argument, NULL, 'l'},
    {"size", required_argument, NULL, 'z'},   {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},      {0},
};

static bool options_include(const char *word)
{
    for (const struct option *option = known; option->name; option++)
        if (strncmp(word, "--", 2) == 0 && strcmp(word + 2, option->name) == 0)
            return true;
    return false;
}

static enum status parse_size(struct options *options, const char *text, struct failure *failure)
{
    char *end;
    long width = strtol(text, &end, 10);
    long height = tolower((unsigned char)*end) == 'x' ? strtol(end + 1, &end, 10) : 0;
    if (*end || width < 1 || height < 1 || width > LIMIT_IMAGE_SIDE || height > LIMIT_IMAGE_SIDE)
        return fail(failure, STATUS_USAGE, "--size must be WxH, each from 1 to %d, not \"%s\"",
                    LIMIT_IMAGE_SIDE, text);
    options->width = (int)width;
    options->height = (int)height;
    return STATUS_OK;
}

static enum status refuse_option(const char *word, struct failure *failure)
{
    const char *name = word + strspn(word, "-");
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strcspn(name, "="));
    for (const struct option *option = known; option->name; option++)
        suggestion_offer(&suggestion, option->name);
    if (suggestion.best)
        return fail(failure, STATUS_USAGE, "unknown option %s; did you mean --%s?", word, suggestion.best);
    return fail(failure, STATUS_USAGE, "unknown option %s; see `rasterctl help`", word);
}

static enum status take_option(struct options *options, int option, const char *word, struct failure *failure)
{
    switch (option) {
    case 's':
        options->socket = optarg;
        return *optarg ? STATUS_OK : fail(failure, STATUS_USAGE, "--socket needs a value");
    case 'z':
        return parse_size(options, optarg, failure);
    case 'j':
        options->json = true;
        return STATUS_OK;
    case 'p':
        options->print = true;
        return STATUS_OK;
    case 'l':
        options->lossy = true;
        return STATUS_OK;
    case 'h':
        options->help = true;
        return STATUS_OK;
    case 'v':
        options->version = true;
        return STATUS_OK;
    case ':':
        return fail(failure, STATUS_USAGE, "%s needs a value", word);
    default:
        return refuse_option(word, failure);
    }
}

enum status options_parse(struct options *options, int argc, char **argv, struct failure *failure)
{
    const char *layer = getenv("RASTERD_LAYER");
    *options = (struct options){.socket = rasterd_default_socket(), .layer = layer && *layer ? layer : NULL};

    /* The plus sign ends the options at the verb: what follows is data, even if it starts with a dash. */
    for (int at = optind, option; (option = getopt_long(argc, argv, "+:h", known, NULL)) != -1; at = optind) {
        enum status status = take_option(options, option, argv[at], failure);
        if (status)
            return status;
    }
    if (options->width && !options->print)
        return fail(failure, STATUS_USAGE, "--size goes with --print; a daemon knows its own size");

    options->words = argv + optind;
    options->word_count = argc > optind ? (size_t)(argc - optind) : 0;
    if (options->lossy && options->word_count && strcasecmp(options->words[0], "run") == 0)
        return fail(failure, STATUS_USAGE, "--lossy is for a command's arguments; a script has to be UTF-8");
    return STATUS_OK;
}

/* A copy with U+FFFD for each stray byte, or NULL if memory is refused. */
static char *mend_word(const char *word, struct arena *arena)
{
    size_t left = strlen(word);
    char *mended = arena_alloc(arena, 3 * left + 4), *end = mended;
    if (!mended)
        return NULL;
    while (left) {
        uint32_t character;
        size_t size = utf8_decode(word, left, &character);
        end += utf8_encode(character == UTF8_INVALID ? 0xfffd : character, end);
        word += size;
        left -= size;
    }
    *end = '\0';
    return mended;
}

static int parse_mended(const struct options *options, struct arena *arena, struct command **command,
                        bool *usage, struct refusal *refusal)
{
    char **words = arena_alloc(arena, options->word_count * sizeof *words);
    if (!words)
        return refuse_memory(refusal);
    for (size_t i = 0; i < options->word_count; i++) {
        words[i] = mend_word(options->words[i], arena);
        if (!words[i])
            return refuse_memory(refusal);
    }
    return text_parse_words(options->word_count, words, arena, command, usage, refusal);
}

enum status options_command(const struct options *options, struct arena *arena, struct command **command,
                            struct failure *failure)
{
    bool usage = false;
    struct refusal refusal;
    if (text_parse_words(options->word_count, options->words, arena, command, &usage, &refusal) == 0)
        return STATUS_OK;
    /* Only as a second try, because a file's name may be any bytes. */
    if (options->lossy && parse_mended(options, arena, command, &usage, &refusal) == 0)
        return STATUS_OK;

    for (size_t i = 1; i < options->word_count; i++)
        if (options_include(options->words[i]))
            return fail(failure, STATUS_USAGE, "%s; options such as %s go before the verb", refusal.message,
                        options->words[i]);
    return fail(failure, usage ? STATUS_USAGE : STATUS_REFUSED, "%s", refusal.message);
}
