#include "base/settings.h"

#include <string.h>
#include <strings.h>

const struct output_settings *settings_for_output(const struct settings *settings, const char *name)
{
    static const struct output_settings unnamed;
    for (int i = 0; i < settings->output_count; i++)
        if (strcasecmp(settings->outputs[i].name, name) == 0)
            return &settings->outputs[i];
    return &unnamed;
}

bool settings_headless(const struct settings *settings)
{
    return strncasecmp(settings->output, "headless", sizeof "headless" - 1) == 0;
}

void keymap_settings_lay_over(struct keymap_settings *below, const struct keymap_settings *above)
{
    if (*above->layout)
        memcpy(below->layout, above->layout, sizeof below->layout);
    if (*above->layout || *above->variant)
        memcpy(below->variant, above->variant, sizeof below->variant);
    if (*above->options)
        memcpy(below->options, above->options, sizeof below->options);
}
