/* The configuration file. */
#pragma once

#include "base/settings.h"
#include "protocol/refusal.h"

/*
 * Applies every line that is right. Gives 0, -EINVAL with the first mistake as "PATH:LINE: cause", or the
 * error that kept the file from being read.
 */
int config_file_read(const char *path, struct settings *settings, struct refusal *mistake);
