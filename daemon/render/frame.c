#include "render/frame.h"

#include <stdlib.h>

#include "render/compose.h"
#include "render/damage.h"

enum {
    /* A step is a run of neighbouring boxes, but a frame has enough steps to be shared out evenly. */
    LONGEST_RUN = 10,
    FEWEST_STEPS = 32,
    /* Pixels, each counted once for every item in the frame. */
    SLIGHT_PIXELS = 16 * TILE_PIXELS,
};

static void paint_box(const struct frame *frame, const struct stack *stack, struct box box, struct work *work)
{
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    scanout_write(&frame->scanout, box, compose_box_in_job(stack, box, frame->isa, work, scratch), TILE_SIZE);
}

static int run_length(const struct frame *frame)
{
    return clamp_int(frame->box_count / FEWEST_STEPS, 1, LONGEST_RUN);
}

static int paint_run(void *data, int index, int slot, struct work *work)
{
    struct frame *frame = data;
    int first = index * run_length(frame), end = min_int(first + run_length(frame), frame->box_count);
    struct stack *selection = NULL;
    if (frame->stack->count > COMPOSE_MANY_ITEMS) {
        struct box area = {0};
        for (int i = first; i < end; i++)
            area = box_union(area, frame->boxes[i]);
        selection = damage_select_box(area, frame->stack);
    }
    int error = 0;
    for (int i = first; i < end && !error; i++) {
        paint_box(frame, selection ? selection : frame->stack, frame->boxes[i], work);
        error = work_yield(work);
    }
    free(selection);
    atomic_store_explicit(&frame->progress, now_ns(), memory_order_relaxed);
    return error;
}

int frame_paint(struct frame *frame, struct work *work)
{
    int length = run_length(frame);
    return work_parallel(work, (frame->box_count + length - 1) / length, paint_run, frame);
}

static bool is_slight(const struct frame *frame)
{
    if (frame->stack->count > COMPOSE_MANY_ITEMS)
        return false;
    /* A few pixels of a picture can stand for any number in its layer. */
    for (int i = 0; i < frame->stack->count; i++)
        if (frame->stack->items[i].kind == ITEM_PICTURE)
            return false;
    int64_t pixels = 0;
    for (int i = 0; i < frame->box_count; i++)
        pixels += (int64_t)box_width(frame->boxes[i]) * box_height(frame->boxes[i]);
    return pixels * max_int(frame->stack->count, 1) <= SLIGHT_PIXELS;
}

bool frame_paint_if_slight(const struct frame *frame)
{
    if (!is_slight(frame))
        return false;
    for (int i = 0; i < frame->box_count; i++)
        paint_box(frame, frame->stack, frame->boxes[i], NULL);
    return true;
}
