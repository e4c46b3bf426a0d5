/*
 * Which layer a person is looking at or pointing at, at a time on the timeline. Points are in the screen's
 * pixels, with fractions. Layers that are invisible, wholly transparent or fading out count for nothing, and
 * where memory is refused nothing is found. On the loop's thread.
 *
 * A target is a layer with tap=on or a scene with orbit=on. It is hit where it or a descendant has pixels,
 * also through layers above it that aren't targets, unless opaque ones hide all of it. A modal layer that
 * shows anything blocks all that lies beneath it, its own parents included, over the whole screen.
 */
#pragma once

#include "model/layer.h"

/* Each may be NULL. */
struct hit {
    struct layer *target; /* the highest that is hit; failing that, an orbiting scene whose box is there */
    struct layer *top;    /* the highest layer with a pixel there, if it isn't blocked */
    struct layer *modal;  /* the highest modal layer, wherever it lies */
};

struct hit hit_at(const struct tree *tree, int64_t time, double x, double y);

/* Visits the targets that can be hit somewhere, lowest first, with the box around their parts. */
void hit_targets(const struct tree *tree, int64_t time,
                 void (*visit)(void *data, struct layer *target, struct box bounds), void *data);
/* Whether the layer is shown and no modal layer blocks it, and, if it is a target, whether it can be hit. */
bool hit_reachable(const struct tree *tree, const struct layer *layer, int64_t time);

/* Around what the layer and its children have drawn, on the screen. Empty if nothing of that is on it. */
struct box hit_bounds(const struct tree *tree, const struct layer *layer, int64_t time);
/* Turns a point of the screen into the layer's own pixels. False, leaving it as it is, if it isn't shown. */
bool hit_to_layer(const struct tree *tree, const struct layer *layer, int64_t time, double *x, double *y);

/* The highest layer that has something drawn on the screen now, or NULL. */
struct layer *hit_top_layer(const struct tree *tree);
