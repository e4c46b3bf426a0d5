#include "server/reel_paint.h"

#include <errno.h>
#include <string.h>

#include "model/reel_levels.h"

static struct reel_editing editing_of(struct change *change, struct size size, struct work *work)
{
    return (struct reel_editing){&change->state, size, &change->draft->owner->budget, work};
}

static int count_of(const struct reels *reels)
{
    return reels ? reels->count : 0;
}

/* A clock may lie on a ticker and a small film on a large one, but text on text is never meant. */
static bool takes_place(const struct reel *reel, const struct reel *old)
{
    int64_t shared = box_area(box_intersect(reel->place, old->place));
    bool most_of_new = 2 * shared > box_area(reel->place), most_of_old = 2 * shared > box_area(old->place);
    if (reel->kind != REEL_FILM)
        return reel->kind == old->kind && (most_of_new || most_of_old);
    return (old->kind == REEL_FILM && most_of_new && most_of_old) ||
           (reel_recipe_of(reel)->shape.image->opaque &&
            reel_levels_hide(&reel->faces[0].sheet, 1, old->place));
}

static int make_room(const struct reel_editing *editing, const struct reel *reel)
{
    struct reels *const *reels = &editing->state->reels;
    int error = 0;
    for (int i = count_of(*reels) - 1; i >= 0 && *reels && !error; i--)
        if (takes_place(reel, (*reels)->levels[i].reel))
            error = reel_levels_drop(editing, i);
    return error;
}

/* Gives up if the job is stopped, which the rendering that follows finds too. */
static bool same_image(const struct image *a, const struct image *b, struct work *work)
{
    bool same = a->width == b->width && a->height == b->height;
    for (size_t y = 0, width = (size_t)a->width; same && y < (size_t)a->height; y++)
        same = memcmp(a->pixels + y * width, b->pixels + y * width, width * sizeof *a->pixels) == 0 &&
               (y % 16 || work_yield(work) == 0);
    return same;
}

/* A film that comes to an end is sent again to be seen again. */
static bool goes_on_from(const struct reel_recipe *recipe, const struct reel_recipe *old, struct work *work)
{
    const struct command *command = recipe->shape.command;
    if (recipe->reel.kind != old->reel.kind || recipe->reel.kind == REEL_CLOCK)
        return false;
    if (recipe->reel.kind == REEL_TICKER)
        return recipe->reel.scroll.speed == old->reel.scroll.speed &&
               strcmp(command->text.string, old->shape.command->text.string) == 0;
    return !command->bitmap.loops.value && same_image(recipe->shape.image, old->shape.image, work);
}

/* The committed reels count, so that it doesn't matter whether the draft has cleared the layer. */
static int64_t epoch_for(const struct reel_recipe *recipe, const struct change *change, struct work *work)
{
    const struct reels *reels = change->layer->now.reels;
    int64_t epoch = change->draft->time, most_shared = -1;
    for (int i = 0; i < count_of(reels); i++) {
        const struct reel *old = reels->levels[i].reel;
        int64_t shared = box_area(box_intersect(recipe->reel.place, old->place));
        bool matters = shared > 0 || old->kind == REEL_TICKER;
        if (matters && shared > most_shared && goes_on_from(recipe, reel_recipe_of(old), work)) {
            epoch = old->epoch;
            most_shared = shared;
        }
    }
    return epoch;
}

/* What is redrawn alike below a reel is no damage. Committed pixels must not change. */
static int share_below(const struct change *change, struct work *work)
{
    const struct layer_state *before = &change->layer->now;
    int index = count_of(change->state.reels);
    return index < count_of(before->reels) && change->state.pixels != before->pixels
               ? sheet_share_equal(change->state.pixels, before->reels->levels[index].below, work)
               : 0;
}

static int start(struct change *change, struct reel_recipe *recipe, const struct reel_order *order,
                 struct refusal *refusal)
{
    struct reel_editing editing = editing_of(change, recipe->size, order->work);
    struct reel *reel = &recipe->reel;
    int error = reel_recipe_measure(recipe, order, refusal);
    if (error == REEL_STILL)
        return (error = make_room(&editing, reel)) ? error : REEL_STILL;
    if (error || box_empty(reel->place))
        return error;

    reel->epoch = epoch_for(recipe, change, order->work);
    struct reel_face face;
    if ((error = reel_recipe_render(recipe, order, &face)))
        return error;
    reel_add_face(reel, face);
    if ((error = make_room(&editing, reel)) || (error = share_below(change, order->work)))
        return error;
    error = reel_levels_add(&editing, reel);
    if (error == -ENOSPC)
        return refuse(
            refusal,
            "%s: a layer may have at most %d tickers, clocks and animations; id= gives each a layer "
            "of its own",
            recipe->shape.command->verb->name, LIMIT_LAYER_REELS);
    if (!error)
        reel_ref(reel);
    return error;
}

int reel_paint_add(struct change *change, const struct mark *mark, const struct painting *painting,
                   struct work *work)
{
    struct draft *draft = change->draft;
    struct shape shape = {mark->command, mark->pushed, mark->image, mark->fill, mark->stroke};
    struct reel_recipe *recipe =
        reel_recipe_create(&shape, mark->size, change->screen.height, &draft->owner->budget);
    if (!recipe)
        return -ENOMEM;
    struct reel_order order = {draft->time, draft->wall_lead, .isa = painting->isa, painting->fonts, work};
    struct refusal refusal;
    int result = start(change, recipe, &order, &refusal);
    reel_unref(&recipe->reel);
    const struct shapes shapes = {.objection = painting->objection};
    return result == -EINVAL ? shapes_object(&shapes, mark->command, &refusal)
                             : shapes_blame(&shapes, mark->command, result);
}

static bool blends(const struct shape *shape)
{
    const struct rasterd_style *style = command_style(shape->command);
    enum rasterd_blend blend = style ? style->blend : RASTERD_BLEND_OVER;
    for (const struct pushed *pushed = shape->pushed; pushed && !blend; pushed = pushed->outer)
        blend = command_style(pushed->command)->blend;
    return blend && blend != RASTERD_BLEND_OVER;
}

/* `box` lies within one tile. */
static bool same_in_tile(const struct sheet *a, const struct sheet *b, struct box box)
{
    int column = box.x0 >> TILE_SHIFT, row = box.y0 >> TILE_SHIFT;
    struct cell first = sheet_peek(a, column, row), second = sheet_peek(b, column, row);
    if (!first.tile && !second.tile)
        return first.color == second.color;
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++)
            if (sheet_pixel(a, x, y) != sheet_pixel(b, x, y))
                return false;
    return true;
}

/* 1, 0 or the error of work_yield. */
static int same_within(const struct sheet *a, const struct sheet *b, struct box box, struct work *work)
{
    struct box tiles = box_empty(box) ? (struct box){0} : tile_span(box);
    for (int row = tiles.y0; row < tiles.y1; row++) {
        for (int column = tiles.x0; column < tiles.x1; column++) {
            if (!same_in_tile(a, b, box_intersect(box, tile_box(column, row))))
                return 0;
            int error = work_yield(work);
            if (error)
                return error;
        }
    }
    return 1;
}

static int render_over(const struct reel_editing *editing, struct shapes shapes, enum isa isa, uint32_t color,
                       struct sheet **sheet)
{
    struct sheet *base = sheet_create(editing->budget, shapes.width, shapes.height, NULL,
                                      (struct box){0, 0, shapes.width, shapes.height});
    if (!base)
        return -ENOMEM;
    for (int i = 0; i < box_width(base->extent) * box_height(base->extent); i++)
        cell_fill(&base->cells[i], color);
    shapes.base = base;
    int error = shapes_render(&shapes, isa, editing->budget, editing->work, sheet);
    sheet_unref(base);
    return error;
}

/* Shapes wipe out the pixels that come out the same over grey as over nothing. */
static int drop_wiped(const struct reel_editing *editing, const struct shapes *shapes, enum isa isa)
{
    struct reels *const *reels = &editing->state->reels;
    struct sheet *over_nothing = NULL, *over_grey = NULL;
    int error = render_over(editing, *shapes, isa, 0, &over_nothing);
    if (!error)
        error = render_over(editing, *shapes, isa, 0xff808080, &over_grey);
    for (int i = count_of(*reels) - 1; i >= 0 && *reels && !error; i--) {
        struct box place = (*reels)->levels[i].reel->place;
        int wiped = same_within(over_nothing, over_grey,
                                box_intersect(place, (struct box){0, 0, shapes->width, shapes->height}),
                                editing->work);
        error = wiped > 0 ? reel_levels_drop(editing, i) : wiped;
    }
    sheet_unref(over_nothing);
    sheet_unref(over_grey);
    return error;
}

/* Blend modes and floods depend on what was drawn before, which has to be in the sheet that they draw on. */
int reel_paint_prepare(struct change *change, const struct shapes *shapes, enum isa isa, struct work *work)
{
    bool blending = false, flooding = false;
    for (size_t i = 0; change->state.reels && i < shapes->count; i++) {
        blending |= blends(&shapes->items[i]);
        flooding |= shapes->items[i].command->verb->kind == VERB_FLOOD;
    }
    struct reel_editing editing = editing_of(change, (struct size){shapes->width, shapes->height}, work);
    int error = blending && !flooding ? drop_wiped(&editing, shapes, isa) : 0;
    return !error && (blending || flooding) ? reel_levels_gather(&editing) : error;
}

int reel_paint_tidy(struct change *change, const struct shapes *shapes, struct work *work)
{
    struct reel_editing editing = editing_of(change, (struct size){shapes->width, shapes->height}, work);
    return reel_levels_drop_hidden(&editing);
}
