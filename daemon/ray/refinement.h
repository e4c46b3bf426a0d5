/*
 * A traced picture of a view that gets better with each pass. One job at a time may use it. The picture after
 * a number of passes depends on nothing but the view and the instruction set.
 */
#pragma once

#include "mesh/view.h"

struct refinement;

/* These give 0, -ENOMEM, an excess or the error of work_yield. After an error it can only be destroyed. */

/* The view and all that it points to must outlive it. */
int refinement_create(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                      struct refinement **refinement);
int refinement_pass(struct refinement *refinement, struct work *work);
/* Gives the caller a new sheet of the passes so far, of which there must be one. */
int refinement_picture(struct refinement *refinement, struct work *work, struct sheet **sheet);

/* Accepts NULL. */
void refinement_destroy(struct refinement *refinement);
