#include "server/shapes.h"

#include <stdlib.h>

#include "base/excess.h"
#include "server/images.h"
#include "server/lettering.h"
#include "server/paints.h"
#include "server/styles.h"
#include "server/testcard.h"
#include "server/tracing.h"
#include "server/widgets/widgets.h"

#define WHITE ((struct paint){0xffffffff})

_Static_assert(LIMIT_DASHES <= DASH_MAX_LENGTHS, "the canvas takes every valid dash pattern");

static bool is_open(enum verb_kind kind)
{
    return kind == VERB_POINT || kind == VERB_LINE || kind == VERB_POLYLINE || kind == VERB_ARC ||
           kind == VERB_BEZIER;
}

static int resolve_paints(struct pad *pad, const struct shape *shape, struct chosen *chosen)
{
    struct style *style = &chosen->style;
    int error = 0;
    if (chosen->fill)
        error = paints_resolve(pad, chosen->fill, shape->fill, &style->transform, &style->fill);
    if (chosen->stroke && !error)
        error = paints_resolve(pad, chosen->stroke, shape->stroke, &style->transform, &style->stroke);

    enum verb_kind kind = shape->command->verb->kind;
    if (!chosen->stroke && is_open(kind))
        style->stroke = kind == VERB_POINT && chosen->fill ? style->fill : WHITE;
    else if (!chosen->fill && (kind == VERB_FLOOD || (!chosen->stroke && !is_open(kind))))
        style->fill = WHITE;
    return error;
}

static int draw_traced(struct pad *pad, void (*trace)(const void *tracing, struct pen *pen),
                       struct tracing tracing, const struct style *style)
{
    tracing.pad = pad;
    return canvas_path(&pad->canvas, (struct path){trace, &tracing}, style);
}

static int draw_styled(struct pad *pad, const struct shape *shape, const struct style *style)
{
    const struct command *command = shape->command;
    struct canvas *canvas = &pad->canvas;
    switch (command->verb->kind) {
    case VERB_RECT:
        return canvas_rect(canvas,
                           pad_rect(pad, command->rect.x, command->rect.y, command->rect.w, command->rect.h),
                           length_resolve(command->rect.radius, pad->shorter), style);
    case VERB_CIRCLE:
        return canvas_circle(canvas, pad_point(pad, command->circle.cx, command->circle.cy),
                             length_resolve(command->circle.r, pad->shorter), style);
    case VERB_ELLIPSE:
        return canvas_ellipse(canvas, pad_point(pad, command->ellipse.cx, command->ellipse.cy),
                              pad_point(pad, command->ellipse.rx, command->ellipse.ry), style);
    case VERB_POINT:
        return canvas_point(canvas, pad_point(pad, command->point.x, command->point.y), style);
    case VERB_LINE:
        return canvas_line(canvas, pad_point(pad, command->line.x0, command->line.y0),
                           pad_point(pad, command->line.x1, command->line.y1), style);
    case VERB_POLYLINE:
        return draw_traced(pad, tracing_polyline, (struct tracing){.points = &command->polyline.points},
                           style);
    case VERB_POLYGON:
        return draw_traced(pad, tracing_polygon, (struct tracing){.points = &command->polygon.points}, style);
    case VERB_BEZIER:
        return draw_traced(pad, tracing_bezier, (struct tracing){.points = &command->bezier.points}, style);
    case VERB_ARC:
        return draw_traced(pad, tracing_arc, (struct tracing){.arc = &command->arc}, style);
    case VERB_PATH:
        return draw_traced(pad, tracing_data, (struct tracing){.data = command->path.data}, style);
    case VERB_DRAW:
    case VERB_BITMAP:
        return images_draw(pad, command, shape->image, style);
    case VERB_TEXT:
        return lettering_draw(pad, command, style);
    case VERB_FLOOD:
        return flood_draw(pad, command, style);
    default:
        return 0;
    }
}

int shapes_resolve(struct pad *pad, const struct shape *shape, struct chosen *chosen, double *dashes)
{
    if (chosen->dash) {
        for (size_t i = 0; i < chosen->dash->count; i++)
            dashes[i] = lengths_resolve(chosen->dash, i, pad->shorter);
        chosen->style.dashes.lengths = dashes;
        chosen->style.dashes.count = (int)chosen->dash->count;
    }
    return resolve_paints(pad, shape, chosen);
}

int shapes_blame(const struct shapes *shapes, const struct command *command, int error)
{
    const char *text = error ? excess_text(error) : NULL;
    if (!text)
        return error;
    struct refusal refusal;
    refuse(&refusal, "%s: %s", command->verb->name, text);
    return shapes_object(shapes, command, &refusal);
}

static int draw_shape(struct pad *pad, const struct shape *shape, const struct chosen *pushed)
{
    struct chosen chosen = *pushed;
    chosen_apply(&chosen, pad, command_style(shape->command));
    double dashes[LIMIT_DASHES];
    int error = shapes_resolve(pad, shape, &chosen, dashes);
    if (!error && shape->command->verb->flags & VERB_FLAG_WIDGET)
        error = widgets_draw(pad, shape->command, &chosen);
    else if (!error)
        error = draw_styled(pad, shape, &chosen.style);
    clip_release(&pad->canvas, chosen.clip);
    canvas_settle(&pad->canvas);
    /* That of a clip is only the canvas's, if the shape was out of sight. */
    return shapes_blame(pad->shapes, shape->command, error ? error : canvas_error(&pad->canvas));
}

/* `clear` takes no style, so what was pushed doesn't apply. */
static int paint_layer(struct pad *pad, const struct shape *shape)
{
    struct chosen chosen = {STYLE_DEFAULT, &shape->command->clear.fill};
    int error = resolve_paints(pad, shape, &chosen);
    return error ? error
                 : canvas_rect(&pad->canvas, (struct rect){0, 0, pad->width, pad->height}, 0, &chosen.style);
}

int shapes_render(const struct shapes *shapes, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **sheet)
{
    struct pad pad = {.width = shapes->width,
                      .height = shapes->height,
                      .shorter = min_int(shapes->width, shapes->height),
                      .shapes = shapes,
                      .budget = budget,
                      .work = work};
    canvas_init(&pad.canvas, shapes->width, shapes->height, shapes->base, isa, budget, work);
    /* The variable is for measuring the speed of filling. */
    canvas_skip_hidden(&pad.canvas, !getenv("RASTERD_DRAW_HIDDEN"));
    struct styles styles;
    styles_init(&styles);

    int error = 0;
    for (size_t i = 0; i < shapes->count && !error; i++) {
        const struct shape *shape = &shapes->items[i];
        if (shape->command->verb->kind == VERB_CLEAR)
            error = paint_layer(&pad, shape);
        else if (shape->command->verb->kind == VERB_TESTCARD)
            error = testcard_draw(&pad.canvas);
        else
            error = draw_shape(&pad, shape, styles_enter(&styles, &pad, shape->pushed));
    }
    styles_enter(&styles, &pad, NULL);
    canvas_fail(&pad.canvas, error);
    return canvas_finish(&pad.canvas, sheet);
}
