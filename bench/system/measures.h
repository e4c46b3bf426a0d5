/* What the system's rows measure. Each starts a daemon of its own. */
#pragma once

#include "options.h"

/* The best round of each, taken in turns. */
struct timing {
    double ms, reference_ms;
};

/* A whole `rasterctl rect` process, and one of knock.c. */
struct timing measure_rasterctl(const struct options *options);
/* `sync` through librasterd, and a byte there and back. */
struct timing measure_sync(const struct options *options);

/* Painting a frame, as `stats` tells it, and a memcpy of one that is in no cache. */
struct timing measure_compose(const struct options *options);
struct timing measure_fade(const struct options *options);
/* Painting the frame in which a label changed, and a whole one. */
struct timing measure_label(const struct options *options);

struct rest {
    double resident_mib, wake_ups;
};

/* With text on a still screen. */
struct rest measure_rest(const struct options *options);

/* The daemon's CPU time for a task, and by how much its peak memory has grown by the end of it. */
struct cost {
    double ms, mib;
};

enum layer_task { LAYERS_MAKE, LAYERS_DRAW, LAYERS_ANIMATE, LAYERS_REMOVE, LAYER_TASKS };

void measure_layers(const struct options *options, int count, struct cost costs[LAYER_TASKS]);
struct cost measure_commands(const struct options *options, int count, bool text, bool transaction);
