/* Chooses the instances of a view that a picture needs. docs/culling.md describes the method. */
#pragma once

#include "mesh/canopy.h"
#include "mesh/frame.h"

/* A view of some of another's instances, in the same order and without a canopy. It starts as zeros. */
struct selection {
    struct view view;
    struct instance *instances;
    size_t *numbers; /* that they have in the other view */
};

struct sieve {
    bool (*enters)(void *data, const struct bough *bough);
    bool (*keeps)(void *data, size_t instance); /* of those in the boughs entered, and all loose ones */
    void *data;
};

/* These replace what the selection had. 0, -ENOMEM, an excess or the error of work_yield. */
int selection_sift(struct selection *selection, const struct view *view, const struct sieve *sieve,
                   struct budget *budget, struct work *work);
/* Leaves out what can't change a pixel, as far as finding that out pays. */
int selection_cull(struct selection *selection, const struct frame *frame, enum isa isa,
                   struct budget *budget, struct work *work);
void selection_finish(struct selection *selection);
