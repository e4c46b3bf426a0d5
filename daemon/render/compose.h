/* Blends a stack's sheets over black. Any thread may do so. */
#pragma once

#include "render/stack.h"

/*
 * Composes a box of at most 64x64 screen pixels. The result has rows TILE_SIZE pixels apart, and an alpha
 * byte that means nothing. It lies in `scratch`, or in a sheet's tile if that is all there is to see.
 */
const uint32_t *compose_box(const struct stack *stack, struct box box, enum isa isa,
                            uint32_t scratch[TILE_PIXELS]);

/* The whole screen, as rows of red, green and blue bytes. */
int compose_rgb(const struct stack *stack, enum isa isa, struct work *work, uint8_t *rgb);
