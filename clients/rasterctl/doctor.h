/* `rasterctl doctor`: the daemon's problems if it answers, and else what can be seen from outside. */
#pragma once

#include <rasterd.h>

#include "clients/rasterctl/options.h"

/* Prints a problem that rasterctl found by itself, as it would one of the daemon's. */
void doctor_finding(const struct options *options, const char *subject, enum rasterd_level level,
                    const char *advice, const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Prints why the daemon can't be reached, given the negative errno of the attempt. */
void doctor_examine_machine(const struct options *options, int error);
