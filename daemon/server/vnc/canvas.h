/*
 * A copy of the screen in memory that can be shared, which knows the pixels that its last painting changed.
 * It belongs to the loop's thread, or to the job that paints it.
 */
#pragma once

#include "render/damage.h"
#include "server/vnc/link.h"

struct canvas {
    struct budget *budget;
    struct size size;
    uint32_t *pixels;
    int fd;               /* the owner may close it and set -1 */
    struct damage damage; /* what is to be painted */
    struct box *boxes;    /* one for each tile that was painted */
    int box_count;
    const struct stack *stack; /* while it is painted */
    enum isa isa;
};

/* It starts black and all damaged. NULL if memory is refused. */
struct canvas *canvas_create(struct budget *budget, struct size size, enum isa isa);
/* Accepts NULL. */
void canvas_destroy(struct canvas *canvas);

/* Paints the damage and clears it. 0 or the error of work_yield. */
int canvas_paint(struct canvas *canvas, const struct stack *stack, struct work *work);
/* Tells what the last painting changed, once. */
void canvas_take_changes(struct canvas *canvas, struct link_frame *frame);
