/* What the command line asks for, and the two parts that it chooses among. */
#pragma once

#include "pixel/isa.h"

struct options {
    const char *daemon;
    int threads, rounds;
    enum isa isa;
    bool in_process;
    unsigned rows, scenes; /* a bit for each */
};

/* The bits that a word chooses, or 0. */
unsigned rows_named(const char *word);
unsigned scenes_named(const char *word);

/* These print their tables, and count the figures that fall short. */
int rows_run(const struct options *options);
int scenes_run(const struct options *options);
