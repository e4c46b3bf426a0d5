/* How the daemon's own feedback looks: a pressed layer, the focus ring and the cursor. */
#pragma once

#include "render/stack.h"

/* Gives an ITEM_TINT the colour that shows on the items after it: white on dark ones, else black. */
void ornament_press(struct stack_item *tint, int members);

/* Both keep within `visible`, and are sized for a screen whose shorter side is `side`. */
struct stack_item ornament_ring(struct box around, struct box visible, int side);
struct stack_item ornament_cursor(int x, int y, struct box visible, int side);

/* A part of its box where it has no pixels. It may be empty. */
struct box ornament_hole(const struct stack_item *item);
/* Blends a part of its box over pixels that start at that part. */
void ornament_paint(const struct stack_item *item, struct box part, uint32_t *to, int stride);
