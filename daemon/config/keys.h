/* The settings by name, for the configuration file and the command line alike. */
#pragma once

#include "base/settings.h"
#include "protocol/refusal.h"

/* Where a key's value goes. `output` and `device` are NULL outside their sections. */
struct key_target {
    struct settings *settings;
    struct output_settings *output;
    struct device_settings *device;
};

struct key {
    const char *section;
    const char *name;
    /* Changes nothing if it refuses. Its message continues the key's name: `takes 0 or 1, not "2"`. */
    int (*set)(struct key_target target, const char *value, struct refusal *refusal);
    bool is_path;
};

/* Names match in any letter case. NULL if there is none, with the nearest named in the refusal. */
const struct key *key_find(const char *section, const char *name, struct refusal *refusal);
