#include "server/push_frame.h"

#include "server/allocator.h"
#include "server/asset_verbs.h"

struct push_frame *push_frame_create(struct owner *owner, const struct command *command,
                                     struct push_frame *outer)
{
    struct push_frame *frame = budget_alloc(&owner->quota, sizeof *frame);
    if (!frame)
        return NULL;
    *frame = (struct push_frame){.refs = 1, .depth = outer ? outer->depth + 1 : 1};
    arena_init(&frame->arena, owner_allocator(owner));
    frame->pushed.command = command_copy(command, &frame->arena);
    if (!frame->pushed.command) {
        push_frame_unref(frame);
        return NULL;
    }
    frame->pushed.outer = outer ? &outer->pushed : NULL;
    const struct rasterd_style *style = command_style(frame->pushed.command);
    frame->fill_asset = paint_asset(&style->fill, outer ? outer->fill_asset : NULL);
    frame->stroke_asset = paint_asset(&style->stroke, outer ? outer->stroke_asset : NULL);
    return frame;
}

struct push_frame *push_frame_outer(const struct push_frame *frame)
{
    return frame && frame->pushed.outer ? container_of(frame->pushed.outer, struct push_frame, pushed) : NULL;
}

struct push_frame *push_frame_ref(struct push_frame *frame)
{
    if (frame)
        frame->refs++;
    return frame;
}

void push_frame_unref(struct push_frame *frame)
{
    if (!frame || --frame->refs > 0)
        return;
    push_frame_unref(push_frame_outer(frame));
    arena_finish(&frame->arena);
    budget_free(frame);
}
