#include "server/reel_recipe.h"

#include <errno.h>

#include "pixel/bounds.h"
#include "server/allocator.h"
#include "server/reel_easel.h"
#include "text/text.h"

static void destroy(struct reel *reel)
{
    struct reel_recipe *recipe = reel_recipe_of(reel);
    image_unref(recipe->shape.image);
    image_unref(recipe->shape.fill);
    image_unref(recipe->shape.stroke);
    arena_finish(&recipe->arena);
    budget_free(recipe);
}

/* A film's pixels are in its image already. */
static const struct command *copy_keys(const struct command *command, struct arena *arena)
{
    if (command->verb->kind != VERB_BITMAP)
        return command_copy(command, arena);
    struct command keys = {command->verb, .bitmap = command->bitmap};
    keys.bitmap.pixels = (struct rasterd_bytes){0};
    return command_copy(&keys, arena);
}

static bool copy_pushes(struct reel_recipe *recipe, const struct pushed *pushed)
{
    for (struct pushed *inner = NULL; pushed; pushed = pushed->outer) {
        struct pushed *copy = arena_alloc(&recipe->arena, sizeof *copy);
        if (!copy)
            return false;
        *copy = (struct pushed){command_copy(pushed->command, &recipe->arena)};
        if (!copy->command)
            return false;
        if (inner)
            inner->outer = copy;
        else
            recipe->shape.pushed = copy;
        inner = copy;
    }
    return true;
}

struct reel_recipe *reel_recipe_create(const struct shape *shape, struct size size, int screen_height,
                                       struct budget *budget)
{
    struct reel_recipe *recipe = budget_alloc(budget, sizeof *recipe);
    if (!recipe)
        return NULL;
    enum verb_kind verb = shape->command->verb->kind;
    enum reel_kind kind = verb == VERB_TEXT ? REEL_TICKER : verb == VERB_CLOCK ? REEL_CLOCK : REEL_FILM;
    *recipe = (struct reel_recipe){
        .reel = {.refs = 1, .destroy = destroy, .kind = kind},
        .budget = budget,
        .shape = {.image = image_ref(shape->image),
                  .fill = image_ref(shape->fill),
                  .stroke = image_ref(shape->stroke)},
        .size = size,
        .screen_height = screen_height,
    };
    arena_init(&recipe->arena, budget_allocator(budget));
    recipe->shape.command = copy_keys(shape->command, &recipe->arena);
    if (recipe->shape.command && copy_pushes(recipe, shape->pushed))
        return recipe;
    destroy(&recipe->reel);
    return NULL;
}

static void easel_open(struct easel *easel, const struct reel_recipe *recipe, const struct reel_order *order,
                       struct size canvas)
{
    struct size size = recipe->size;
    easel->recipe = recipe;
    easel->order = order;
    easel->shapes = (struct shapes){.screen_height = recipe->screen_height, .fonts = order->fonts};
    easel->pad = (struct pad){.width = size.width,
                              .height = size.height,
                              .shorter = min_int(size.width, size.height),
                              .shapes = &easel->shapes,
                              .budget = recipe->budget,
                              .work = order->work};
    canvas_init(&easel->pad.canvas, canvas.width, canvas.height, NULL, order->isa, recipe->budget,
                order->work);
    styles_init(&easel->styles);
    easel->chosen = *styles_enter(&easel->styles, &easel->pad, recipe->shape.pushed);
    chosen_apply(&easel->chosen, &easel->pad, command_style(recipe->shape.command));
}

static int easel_close(struct easel *easel, int error, struct sheet **sheet)
{
    clip_release(&easel->pad.canvas, easel->chosen.clip);
    styles_enter(&easel->styles, &easel->pad, NULL);
    canvas_fail(&easel->pad.canvas, error);
    return canvas_finish(&easel->pad.canvas, sheet);
}

int easel_style(struct easel *easel, struct point shift, struct style *style)
{
    struct chosen chosen = easel->chosen;
    chosen.style.transform.e += shift.x;
    chosen.style.transform.f += shift.y;
    int error = shapes_resolve(&easel->pad, &easel->recipe->shape, &chosen, easel->dashes);
    *style = chosen.style;
    return error;
}

struct box easel_box(const struct easel *easel, struct rect rect)
{
    const struct style *style = &easel->chosen.style;
    struct rect bounds = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        struct point at = {corner & 1 ? rect.x1 : rect.x0, corner & 2 ? rect.y1 : rect.y0};
        at = matrix_apply(&style->transform, at);
        bounds = (struct rect){fmin(bounds.x0, at.x), fmin(bounds.y0, at.y), fmax(bounds.x1, at.x),
                               fmax(bounds.y1, at.y)};
    }
    bounds = rect_intersect(rect_intersect(bounds, style->clip),
                            (struct rect){0, 0, easel->pad.width, easel->pad.height});
    if (rect_empty(rect) || rect_empty(bounds))
        return (struct box){0};
    struct box box = {(int)lround(bounds.x0), (int)lround(bounds.y0), (int)lround(bounds.x1),
                      (int)lround(bounds.y1)};
    return style->clip_stencil ? box_intersect(box, style->clip_stencil->bounds) : box;
}

double easel_stroke_reach(const struct easel *easel)
{
    return easel->chosen.stroke ? 2 * easel->chosen.style.width : 0;
}

static int measure(struct reel_recipe *recipe, struct easel *easel, struct refusal *refusal)
{
    if (easel->chosen.style.blend != BLEND_OVER)
        return refuse(refusal, "%s blend=: what moves can only be drawn with blend=over",
                      recipe->shape.command->verb->name);
    return recipe->reel.kind == REEL_TICKER  ? ticker_measure(recipe, easel, refusal)
           : recipe->reel.kind == REEL_CLOCK ? clock_measure(recipe, easel, refusal)
                                             : film_measure(recipe, easel, refusal);
}

int reel_recipe_measure(struct reel_recipe *recipe, const struct reel_order *order, struct refusal *refusal)
{
    struct easel easel;
    struct sheet *blank;
    easel_open(&easel, recipe, order, recipe->size);
    int result = measure(recipe, &easel, refusal);
    if (result == -ENOENT)
        result = refuse(refusal, "%s: " TEXT_NO_FONTS, recipe->shape.command->verb->name);
    int error = easel_close(&easel, min_int(result, 0), &blank);
    sheet_unref(blank);
    return error ? error : result;
}

int reel_recipe_render(const struct reel_recipe *recipe, const struct reel_order *order,
                       struct reel_face *face)
{
    const struct reel *reel = &recipe->reel;
    struct size strip = {box_width(reel->reach) + reel->scroll.stride, box_height(reel->reach)};
    struct easel easel;
    easel_open(&easel, recipe, order, reel->kind == REEL_TICKER ? strip : recipe->size);
    *face = (struct reel_face){0};
    int error = reel->kind == REEL_TICKER  ? ticker_draw(&easel, face)
                : reel->kind == REEL_CLOCK ? clock_draw(&easel, face)
                                           : film_draw(&easel, face);
    error = easel_close(&easel, error, &face->sheet);
    if (!error)
        error = sheet_share_equal(face->sheet, order->previous.sheet, order->work);
    if (error)
        reel_face_finish(face);
    else if (reel->kind != REEL_FILM)
        sheet_bounds(face->sheet); /* here, so that the loop's thread finds them measured */
    return error;
}
