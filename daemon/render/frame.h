/* Composing the damaged boxes of a display into a scan-out buffer. */
#pragma once

#include "output/output.h"
#include "render/stack.h"

/* The loop's thread fills it in, and workers write only `progress`. */
struct frame {
    const struct stack *stack;
    enum isa isa;
    struct scanout scanout;
    struct box *boxes; /* each within a tile, row by row */
    int box_count;
    _Atomic int64_t progress; /* when some of it was last painted, on the clock of now_ns */
};

int frame_paint(struct frame *frame, struct work *work);

/* Paints it on this thread if that takes less time than waking a worker would. Returns whether it did. */
bool frame_paint_if_slight(const struct frame *frame);
