/* Layers with random pixels on a small screen, and the painting of what is reported as damage. */
#pragma once

#include "model/fade.h"
#include "render/compose.h"
#include "render/patches.h"
#include "testing.h"

enum { WIDTH = 200, HEIGHT = 150, TILES = 12 };

void start_tree(struct tree *tree, struct draft *draft);
void scribble(struct change *change, uint32_t *seed);
/* Frees the selection. */
void paint_selection(const struct damage *damage, struct stack *selection, uint32_t screen[HEIGHT][WIDTH]);
void paint_damage(const struct damage *damage, const struct stack *stack, uint32_t screen[HEIGHT][WIDTH]);
