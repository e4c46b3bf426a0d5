/* What rasterctl's command line and environment ask for. */
#pragma once

#include <stddef.h>

#include "clients/rasterctl/failure.h"

struct options {
    const char *socket;
    const char *layer; /* $RASTERD_LAYER, or NULL */
    bool json, print, help, version;
    int width, height; /* of the screen that --print writes for, or 0 */
    char **words;      /* the verb and all that follows it */
    size_t word_count;
};

enum status options_parse(struct options *options, int argc, char **argv, struct failure *failure);

/* Whether a word is one of the options, such as "--json". */
bool options_include(const char *word);
