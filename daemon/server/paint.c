#include "server/paint.h"

#include <errno.h>

#include "server/video.h"

int shapes_object(const struct shapes *shapes, const struct command *command, const struct refusal *refusal)
{
    const struct command *none = NULL;
    if (shapes->objection && atomic_compare_exchange_strong(&shapes->objection->command, &none, command))
        shapes->objection->refusal = *refusal;
    return -EINVAL;
}

static bool same_size(struct size a, struct size b)
{
    return a.width == b.width && a.height == b.height;
}

static int paint_marks(struct change *change, const struct painting *painting, struct work *work)
{
    struct budget *budget = &change->draft->owner->budget;
    struct shape *items = budget_alloc_array(budget, change->mark_count, sizeof *items);
    int error = items ? 0 : -ENOMEM;

    bool frame = change->marks[0].command->verb->kind == VERB_PLANES;
    if (frame && !error)
        error = video_paint(change, painting->isa, work);

    /* One pass for each size that the layer has had. */
    for (size_t next = frame; !error && next < change->mark_count;) {
        struct size size = change->marks[next].size;
        struct shapes shapes = {.width = size.width,
                                .height = size.height,
                                .base = change->state.pixels,
                                .items = items,
                                .screen_height = change->screen.height,
                                .fonts = painting->fonts,
                                .objection = painting->objection};
        for (; next < change->mark_count && same_size(change->marks[next].size, size); next++) {
            const struct mark *mark = &change->marks[next];
            items[shapes.count++] =
                (struct shape){mark->command, mark->pushed, mark->image, mark->fill, mark->stroke};
        }

        struct sheet *sheet;
        error = shapes_render(&shapes, painting->isa, budget, work, &sheet);
        if (!error) {
            sheet_unref(change->state.pixels);
            change->state.pixels = sheet;
        }
    }
    budget_free(items);
    return error ? error : sheet_share_equal(change->state.pixels, change->layer->now.pixels, work);
}

static int paint_scene(struct change *change, enum isa isa, struct work *work)
{
    struct size size = change->size;
    struct sheet *sheet = NULL;
    struct scene_moment *moment = &change->state.scene_moment;
    int error = scene_settle(change->state.scene, size.width, size.height, moment->time, work);
    if (!error && size.width && size.height)
        error = scene_render(change->state.scene, size.width, size.height, moment, isa, work, &sheet);
    if (error)
        return error;
    sheet_unref(change->state.scene_pixels);
    change->state.scene_pixels = sheet;
    return sheet_share_equal(sheet, change->layer->now.scene_pixels, work);
}

static int paint_change(void *data, int index, int slot, struct work *work)
{
    const struct painting *painting = data;
    struct change *change = painting->draft->changes[index];
    int error = change->mark_count ? paint_marks(change, painting, work) : 0;
    return !error && change->scene_changed ? paint_scene(change, painting->isa, work) : error;
}

int paint_draft(struct painting *painting, struct work *work)
{
    return work_parallel(work, (int)painting->draft->change_count, paint_change, painting);
}
