/* A view's lines, points and wireframes alone, as far as its faces let them show, to lay over a traced
 * picture. */
#pragma once

#include "mesh/view.h"

/*
 * Gives a sheet whose cells are tiles or empty, or NULL if there are no strokes. Errors as for view_render.
 */
int overlay_render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                   struct sheet **sheet);
