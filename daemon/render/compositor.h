/*
 * Keeps every output showing the tree's last committed state. It never waits for content, and does nothing
 * while nothing changes. It belongs to the loop's thread, and paints in urgent jobs.
 */
#pragma once

#include "model/layer.h"
#include "output/output.h"

struct compositor;

struct compositor_listener {
    void (*shown)(void *data); /* compositor_has_shown may have a new answer */
    void (*screen_changed)(void *data);
};

/* Opens the outputs of `choice`, and sets the tree's size. Errors are those of outputs_create. */
int compositor_create(struct loop *loop, struct pool *pool, struct tree *tree, const char *choice,
                      enum isa isa, const struct compositor_listener *listener, void *data,
                      struct compositor **created);
/* Starts no more frames. It may be destroyed once it is no longer painting. */
void compositor_stop(struct compositor *compositor);
bool compositor_painting(const struct compositor *compositor);
void compositor_destroy(struct compositor *compositor);

struct list *compositor_outputs(struct compositor *compositor);

/*
 * Says that the tree may have changed, and returns a ticket for its present state. Until the first call the
 * displays keep whatever they showed before we came.
 */
uint64_t compositor_update(struct compositor *compositor);
/* Whether that state, or a later one, is on every display. */
bool compositor_has_shown(const struct compositor *compositor, uint64_t ticket);
