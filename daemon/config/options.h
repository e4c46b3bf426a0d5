/* The command line, and the settings that come of it, the file and the defaults. */
#pragma once

#include "base/settings.h"
#include "protocol/refusal.h"

enum { EXIT_USAGE = 2, KEEP_GOING = -1 };
enum { OPTION_KEY_COUNT = 8 };

struct options {
    const char *config;                   /* NULL for the default, which need not exist */
    const char *values[OPTION_KEY_COUNT]; /* of the options that stand for a key, NULL where not given */
    bool check;
    bool activated; /* the service manager gave us the socket */
};

/* Returns an exit status, or KEEP_GOING. The options point into `argv`. */
int options_parse(struct options *options, int argc, char **argv);

/* Reads the file afresh. After an error the settings are still usable: they hold all that was right. */
int options_settings(const struct options *options, struct settings *settings, struct refusal *mistake);
