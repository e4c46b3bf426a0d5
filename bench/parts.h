/* The parts of rasterd-bench. */
#pragma once

#include "options.h"

/* The bits that a word chooses, or 0. */
unsigned rows_named(const char *word);
unsigned scenes_named(const char *word);
unsigned scaling_named(const char *word);
unsigned rays_named(const char *word);
unsigned worlds_named(const char *word);

/* These report the figures that the bits choose, and count those that fall short. */
int rows_run(const struct options *options, unsigned chosen);
int scenes_run(const struct options *options, unsigned chosen);
int scaling_run(const struct options *options, unsigned chosen);
int rays_run(const struct options *options, unsigned chosen);
int worlds_run(const struct options *options, unsigned chosen);
