/* The command line that the measuring programs share. */
#pragma once

#include <limits.h>

#include "pixel/isa.h"

struct options {
    const char *daemon, *rasterctl; /* by default those of this build */
    const char *corpus;             /* the folder of sample files, which may be absent */
    const char *pictures;           /* a folder to save the compared pictures in, or NULL */
    int threads, rounds;
    enum isa isa;
    bool in_process, json;
    char **words; /* what follows the options, up to a NULL */
};

/* `usage` is the program's own part of --help. Wrong usage ends the program with status 2. */
struct options options_parse(int argc, char **argv, const char *usage);

/* Gives the path of a file in the corpus; or false, with a remark, if it isn't there. */
bool options_find_sample(const struct options *options, const char *name, char path[PATH_MAX]);
