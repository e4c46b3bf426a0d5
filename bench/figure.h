/* One measured result: a row of tools/bench's tables. */
#pragma once

#include <stdint.h>

#include "options.h"

/* Stands for the infinite agreement of equal pictures, which JSON can't hold. One wrong bit gives less. */
#define EQUAL_PSNR 999

/* Numbers that don't apply are left 0. */
struct figure {
    const char *part; /* the table that it belongs to, such as "3d" or "system" */
    const char *name;
    const char *column; /* in a table with several figures to a name; else NULL */
    const char *unit;   /* of `ours` and `theirs` */
    double ours;
    const char *peer; /* what `theirs` was measured on, or NULL if there is no such figure */
    double theirs, ratio;

    /* The target. It bounds the ratio if there is a peer, and else `ours`. */
    enum { TARGET_NONE, TARGET_AT_LEAST, TARGET_AT_MOST } bound;
    double target;

    double psnr, least_psnr; /* how well the pictures agree, and how well they must */
};

/* Prints a line, which with --json is an object for bench/run.py. Gives 1 for a miss, and else 0. With --json
 * that is left to the reader, so that an exit status of 1 means a failure to measure. */
int figure_report(const struct options *options, const struct figure *figure);

/* With --pictures, saves one as NAME-WHOSE.png. */
void figure_save(const struct options *options, const char *name, const char *whose, const uint32_t *pixels,
                 int width, int height);

/* How well two pictures agree, in dB. Frees them, and with --pictures first saves them under this name. */
double figure_compare(const struct options *options, const char *name, uint32_t *ours, uint32_t *theirs,
                      int width, int height);
