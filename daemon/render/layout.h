/* How large the screen is, and where it lies on each output. */
#pragma once

#include "base/settings.h"
#include "model/layer.h"
#include "output/output.h"

/* The configured size, else that of the outputs, else `last` unless that is zero, else 1920x1080. */
struct size layout_screen_size(const struct settings *settings, const struct list *outputs, struct size last);

/* Where the screen lies in an output's own pixels. Another size than the screen's means scaling. */
struct box layout_screen_on(const struct settings *settings, const struct list *outputs,
                            const struct output *output, struct size screen);
