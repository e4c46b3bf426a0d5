/*
 * Keeps every output showing the tree's last committed state. It never waits for content. A frame shows
 * the layers as they are at its refresh, and between changes that can be seen it sleeps. It belongs to the
 * loop's thread, and paints in urgent jobs.
 */
#pragma once

#include "model/layer.h"
#include "output/output.h"
#include "render/stats.h"

struct compositor;

struct compositor_listener {
    void (*shown)(void *data);          /* compositor_has_shown may have a new answer */
    void (*screen_changed)(void *data); /* its size */
    void (*outputs_changed)(void *data);
    /* For a snapshot of the layers. If not, compositor_update has to follow soon. */
    bool (*ready)(void *data);
};

/*
 * Opens the outputs and sets the tree's size, taking the size it has for the last one seen, or 0 for none.
 * `settings` and `problems` must outlive it. Errors are those of outputs_create.
 */
int compositor_create(struct loop *loop, struct pool *pool, struct tree *tree,
                      const struct settings *settings, struct problems *problems,
                      const struct compositor_listener *listener, void *data, struct compositor **created);
/* After the settings have changed. */
void compositor_reconfigure(struct compositor *compositor);
void compositor_set_power(struct compositor *compositor, bool on);
/* Starts no more frames. It may be destroyed once it is no longer painting. */
void compositor_stop(struct compositor *compositor);
bool compositor_painting(const struct compositor *compositor);
void compositor_destroy(struct compositor *compositor);

/* The rhythm of the fastest display, on the clock of now_ns. If none is lit, the period is the spare one. */
struct beat {
    int64_t last, period;
};
struct beat compositor_beat(const struct compositor *compositor);
/* Keeps things moving for someone who watches without a display. It is 0 at first, and for nobody. */
void compositor_set_spare_beat(struct compositor *compositor, int64_t period);

/* False if frames have stopped coming for a reason that a restart may cure. */
bool compositor_healthy(const struct compositor *compositor);

struct outputs *compositor_outputs(struct compositor *compositor);
/* NULL for an output that could not be taken into use. */
const struct frame_stats *compositor_stats(const struct output *output);

/*
 * Says that the tree may have changed, and returns a ticket for its present state. Until the first call the
 * displays keep whatever they showed before we came.
 */
uint64_t compositor_update(struct compositor *compositor);
/* The last that was given. */
uint64_t compositor_ticket(const struct compositor *compositor);
/* Says that the timeline was held, let go or moved on. */
void compositor_timeline_jumped(struct compositor *compositor);
/* Whether that state, or a later one, is on every display, or they are dark. */
bool compositor_has_shown(const struct compositor *compositor, uint64_t ticket);
