/*
 * Bounds what one user can make a frame cost. Its items are weighed from the top down, and those beneath the
 * one that takes it past the limit are left out. What its own opaque items hide weighs next to nothing. That
 * depends on nothing but the user's own items, so nobody can push another's layers off the screen.
 */
#pragma once

#include "render/stack.h"

/* In pixels that are blended. */
int64_t load_limit(const struct stack *stack);

/* No less than the weight of all its items. */
int64_t load_roughly(const struct stack *stack);

/* For a stack that was just made, on the loop's thread. It sets `weighed` and `overloaded`. 0 or -ENOMEM. */
int load_bound(struct stack *stack);
