/* `rasterctl run`. */
#pragma once

#include "clients/rasterctl/session.h"

/* Carries out the lines of a file, or of standard input for "-", up to the first failure. */
enum status script_run(struct session *session, const char *path);
