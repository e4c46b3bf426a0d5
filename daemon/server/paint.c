#include "server/paint.h"

#include <errno.h>

#include "pixel/bounds.h"
#include "server/fading.h"
#include "server/reel_paint.h"
#include "server/video.h"
#include "server/voxel_verbs.h"

/* The loop measures a sheet's bounds when it first needs them, which takes too long for more than these. */
#define UNMEASURED_BYTES (64 << 20)
#define UNMEASURED_LAYERS 128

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

/* Draws the mark at `next`, and those after it while the layer keeps its size and nothing moves. */
static int paint_run(struct change *change, size_t *next, struct shape *items,
                     const struct painting *painting, struct work *work)
{
    const struct mark *mark = &change->marks[*next], *end = change->marks + change->mark_count;
    struct size size = mark->size;
    struct shapes shapes = {.width = size.width,
                            .height = size.height,
                            .items = items,
                            .screen_height = change->screen.height,
                            .fonts = painting->fonts,
                            .objection = painting->objection};
    do
        items[shapes.count++] =
            (struct shape){mark->command, mark->pushed, mark->image, mark->fill, mark->stroke};
    while (++mark < end && same_size(mark->size, size) && !reel_recipe_suits(mark->command));
    *next += shapes.count;

    int error = reel_paint_prepare(change, &shapes, painting->isa, work);
    shapes.base = change->state.pixels;
    struct sheet *sheet;
    if (error || (error = shapes_render(&shapes, painting->isa, &change->draft->owner->budget, work, &sheet)))
        return error;
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
    return reel_paint_tidy(change, &shapes, work);
}

static int paint_marks(struct change *change, const struct painting *painting, struct work *work)
{
    struct shape *items =
        budget_alloc_array(&change->draft->owner->budget, change->mark_count, sizeof *items);
    int error = items ? 0 : -ENOMEM;

    bool frame = change->marks[0].command->verb->kind == VERB_PLANES;
    if (frame && !error)
        error = video_paint(change, painting->isa, work);

    for (size_t next = frame; !error && next < change->mark_count;) {
        const struct mark *mark = &change->marks[next];
        error = reel_recipe_suits(mark->command) ? reel_paint_add(change, mark, painting, work) : REEL_STILL;
        if (error == REEL_STILL)
            error = paint_run(change, &next, items, painting, work);
        else
            next++;
    }
    budget_free(items);
    return error ? error : sheet_share_equal(change->state.pixels, change->layer->now.pixels, work);
}

static int paint_scene(struct change *change, enum isa isa, struct work *work)
{
    struct size size = change->size;
    struct sheet *sheet = NULL;
    struct scene_moment *moment = &change->state.scene_moment;
    int error = voxel_verbs_settle(change, work);
    if (!error)
        error = scene_settle(change->state.scene, size.width, size.height, moment->time, work);
    if (!error && size.width && size.height)
        error = scene_render(change->state.scene, size.width, size.height, moment, isa, work, &sheet);
    if (error)
        return error;
    sheet_unref(change->state.scene_pixels);
    change->state.scene_pixels = sheet;
    change->state.scene_passes = 0;
    return sheet_share_equal(sheet, change->layer->now.scene_pixels, work);
}

bool paint_should_measure(const struct owner *owner)
{
    return owner->layers.count > UNMEASURED_LAYERS ||
           atomic_load_explicit(&owner->budget.used, memory_order_relaxed) > UNMEASURED_BYTES;
}

static void measure_ahead(struct sheet *sheet, const struct painting *painting, struct work *work)
{
    bool large = box_area(sheet->extent) * (int64_t)sizeof(struct tile) > UNMEASURED_BYTES;
    if (large) {
        work_stand_aside(work);
        sheet_bounds(sheet);
        work_rejoin(work);
    } else if (painting->measures) {
        sheet_bounds(sheet);
    }
}

static void measure_drawn(const struct change *change, const struct painting *painting, struct work *work)
{
    if (change->state.pixels)
        measure_ahead(change->state.pixels, painting, work);
    const struct reels *reels = change->state.reels;
    for (int i = 0; reels && i < reels->count; i++)
        if (reels->levels[i].below)
            measure_ahead(reels->levels[i].below, painting, work);
}

static int paint_change(void *data, int index, int slot, struct work *work)
{
    const struct painting *painting = data;
    struct change *change = painting->draft->changes[index];
    int error = change->mark_count ? paint_marks(change, painting, work) : 0;
    if (!error && change->mark_count)
        measure_drawn(change, painting, work);
    if (!error)
        error = fading_paint(change, painting->isa, work);
    return !error && change->scene_changed ? paint_scene(change, painting->isa, work) : error;
}

int paint_draft(struct painting *painting, struct work *work)
{
    return work_parallel(work, (int)painting->draft->change_count, paint_change, painting);
}
