/* Blends a stack's items. Any thread may do so. */
#pragma once

#include "render/stack.h"

/* With more items than this, it pays to pick those first that reach into the boxes. */
#define COMPOSE_MANY_ITEMS 32

/*
 * Composes a box of at most 64x64 display pixels. The result is premultiplied, so its colours are those over
 * black. It has rows TILE_SIZE pixels apart, and lies in `scratch`, or in a tile if that is all there is to
 * see.
 */
const uint32_t *compose_box(const struct stack *stack, struct box box, enum isa isa,
                            uint32_t scratch[TILE_PIXELS]);

/* The same, yielding on the way if `work` isn't NULL. */
const uint32_t *compose_box_in_job(const struct stack *stack, struct box box, enum isa isa, struct work *work,
                                   uint32_t scratch[TILE_PIXELS]);

/* The same, for a stack that may have many items elsewhere. */
const uint32_t *compose_lone_box(const struct stack *stack, struct box box, enum isa isa, struct work *work,
                                 uint32_t scratch[TILE_PIXELS]);

/* The whole screen, as rows of red, green and blue bytes. */
int compose_rgb(const struct stack *stack, enum isa isa, struct work *work, uint8_t *rgb);

/* The whole display as a new sheet. 0, -ENOMEM or the error of work_yield. */
int compose_sheet(const struct stack *stack, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **result);
