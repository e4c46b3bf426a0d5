/* What rasterctl's command line and environment ask for. */
#pragma once

#include <stddef.h>

#include "clients/rasterctl/failure.h"

struct arena;
struct command;

struct options {
    const char *socket;
    const char *layer; /* $RASTERD_LAYER, or NULL */
    bool json, print, lossy, help, version;
    int width, height; /* of the screen that --print writes for, or 0 */
    char **words;      /* the verb and all that follows it */
    size_t word_count;
};

enum status options_parse(struct options *options, int argc, char **argv, struct failure *failure);

/* Parses the words, of which there is at least one. */
enum status options_command(const struct options *options, struct arena *arena, struct command **command,
                            struct failure *failure);
