/* `progress X Y W H -`, which follows standard input and must never be the end of what writes to it. */
#pragma once

#include "clients/rasterctl/options.h"

/* Whether the words, of which there is at least one, are that form. */
bool follow_wanted(const struct options *options);

/* Draws each number that it reads, and gives the outcome of the last. */
enum status follow_run(const struct options *options, struct failure *failure);

/*
 * After any failure: reads what is left of standard input, if the words were an attempt at that form and
 * nobody is typing. `options` may have failed to parse.
 */
void follow_drain(const struct options *options, int argc, char **argv);
