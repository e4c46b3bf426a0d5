#include "server/shapes.h"

#include <errno.h>

#include "draw/canvas.h"
#include "protocol/command.h"
#include "protocol/path.h"
#include "server/testcard.h"

#define WHITE ((struct paint){0xffffffff})

/* What percentages refer to. */
struct size {
    double width, height, shorter;
};

/* A style, and which of its paints somebody chose. */
struct chosen {
    struct style style;
    bool fill, stroke;
};

/* A command's geometry, for tracing. */
struct figure {
    const struct command *command;
    const struct size *size;
};

static struct point resolve_point(const struct size *size, struct rasterd_length x, struct rasterd_length y)
{
    return (struct point){length_resolve(x, size->width), length_resolve(y, size->height)};
}

static struct rect rect_at(struct point corner, struct point extent)
{
    return (struct rect){corner.x, corner.y, corner.x + extent.x, corner.y + extent.y};
}

static uint32_t channel(float value)
{
    float rounded_up = value * 255 + 0.5F;
    return (uint32_t)rounded_up;
}

static struct paint resolve_paint(const struct rasterd_paint *paint)
{
    if (paint->kind != RASTERD_PAINT_COLOR)
        return (struct paint){0};
    struct rasterd_color color = paint->color;
    return (struct paint){channel(color.a) << 24 | channel(color.r * color.a) << 16 |
                          channel(color.g * color.a) << 8 | channel(color.b * color.a)};
}

static void apply_keys(struct chosen *chosen, const struct rasterd_style *keys, const struct size *size)
{
    struct style *style = &chosen->style;
    if (keys->fill.kind) {
        style->fill = resolve_paint(&keys->fill);
        chosen->fill = true;
    }
    if (keys->stroke.kind) {
        style->stroke = resolve_paint(&keys->stroke);
        chosen->stroke = true;
    }
    if (keys->width.unit)
        style->width = length_resolve(keys->width, size->shorter);
    if (keys->rule)
        style->even_odd = keys->rule == RASTERD_RULE_EVENODD;
    if (keys->opacity.given)
        style->opacity *= keys->opacity.value;
    if (keys->clip.kind == RASTERD_CLIP_RECT) {
        const struct rasterd_clip_rect *clip = keys->clip.rect;
        struct rect rect =
            rect_at(resolve_point(size, clip->x, clip->y), resolve_point(size, clip->w, clip->h));
        style->clip = rect_intersect(style->clip, rect);
    }
}

/* The depth is at most the limit on nested pushes. */
static struct chosen resolve_pushes(const struct pushed *pushed, const struct size *size)
{
    if (!pushed)
        return (struct chosen){STYLE_DEFAULT};
    struct chosen chosen = resolve_pushes(pushed->outer, size);
    apply_keys(&chosen, command_style(pushed->command), size);
    return chosen;
}

static void trace_polygon(const void *data, struct pen *pen)
{
    const struct figure *figure = data;
    const struct rasterd_points *points = &figure->command->polygon.points;
    double width = figure->size->width, height = figure->size->height;
    for (size_t i = 0; i + 1 < points->count && !pen_stopped(pen); i += 2) {
        struct point corner = {points_resolve(points, i, width, height),
                               points_resolve(points, i + 1, width, height)};
        if (i == 0)
            pen_move(pen, corner);
        else
            pen_line(pen, corner);
    }
    pen_close(pen);
}

static struct point point_of(struct path_point point)
{
    return (struct point){point.x, point.y};
}

static struct arc arc_of(const struct path_arc *arc)
{
    struct point along = {cos(arc->rotation), sin(arc->rotation)}, across = {-along.y, along.x};
    return (struct arc){point_of(arc->center), point_scale(along, arc->rx), point_scale(across, arc->ry),
                        arc->start, arc->sweep};
}

static int trace_segment(void *data, const struct path_segment *segment)
{
    struct pen *pen = data;
    struct point to = point_of(segment->to);
    switch (segment->step) {
    case PATH_MOVE:
        pen_move(pen, to);
        break;
    case PATH_LINE:
        pen_line(pen, to);
        break;
    case PATH_QUADRATIC:
        pen_quadratic(pen, point_of(segment->control[0]), to);
        break;
    case PATH_CUBIC:
        pen_cubic(pen, point_of(segment->control[0]), point_of(segment->control[1]), to);
        break;
    case PATH_ARC:
        pen_arc(pen, arc_of(&segment->arc), to);
        break;
    case PATH_CLOSE:
        pen_close(pen);
        break;
    }
    return pen_stopped(pen) ? -ECANCELED : 0;
}

static void trace_path(const void *data, struct pen *pen)
{
    const struct figure *figure = data;
    struct path_sink sink = {trace_segment, pen, figure->size->width, figure->size->height};
    struct refusal refusal;
    /* The data is valid, so only the pen can end this early, and the canvas knows why. */
    (void)path_parse(figure->command->path.data, &sink, &refusal);
}

static int draw_shape(struct canvas *canvas, const struct command *command, struct chosen chosen,
                      const struct size *size)
{
    struct style *style = &chosen.style;
    struct figure figure = {command, size};
    apply_keys(&chosen, command_style(command), size);
    if (!chosen.fill && !chosen.stroke)
        style->fill = WHITE;

    switch (command->verb->kind) {
    case VERB_RECT: {
        const struct rasterd_rect *rect = &command->rect;
        struct rect area =
            rect_at(resolve_point(size, rect->x, rect->y), resolve_point(size, rect->w, rect->h));
        return canvas_rect(canvas, area, length_resolve(rect->radius, size->shorter), style);
    }
    case VERB_CIRCLE:
        return canvas_circle(canvas, resolve_point(size, command->circle.cx, command->circle.cy),
                             length_resolve(command->circle.r, size->shorter), style);
    case VERB_LINE:
        if (!chosen.stroke)
            style->stroke = WHITE;
        return canvas_line(canvas, resolve_point(size, command->line.x0, command->line.y0),
                           resolve_point(size, command->line.x1, command->line.y1), style);
    case VERB_POLYGON:
        return canvas_path(canvas, (struct path){trace_polygon, &figure}, style);
    case VERB_PATH:
        return canvas_path(canvas, (struct path){trace_path, &figure}, style);
    default:
        return 0;
    }
}

/* `clear` takes no style, so what was pushed doesn't apply. */
static int paint_layer(struct canvas *canvas, const struct rasterd_paint *fill)
{
    struct style style = STYLE_DEFAULT;
    style.fill = resolve_paint(fill);
    return canvas_rect(canvas, (struct rect){0, 0, canvas->width, canvas->height}, 0, &style);
}

int shapes_render(const struct shapes *shapes, enum isa isa, struct budget *budget, struct work *work,
                  struct sheet **sheet)
{
    struct size size = {shapes->width, shapes->height, min_int(shapes->width, shapes->height)};
    struct canvas canvas;
    canvas_init(&canvas, shapes->width, shapes->height, shapes->base, isa, budget, work);

    const struct pushed *pushed = NULL;
    struct chosen inherited = resolve_pushes(pushed, &size);
    int error = 0;
    for (size_t i = 0; i < shapes->count && !error; i++) {
        const struct shape *shape = &shapes->items[i];
        if (shape->pushed != pushed) {
            pushed = shape->pushed;
            inherited = resolve_pushes(pushed, &size);
        }
        if (shape->command->verb->kind == VERB_CLEAR)
            error = paint_layer(&canvas, &shape->command->clear.fill);
        else if (shape->command->verb->kind == VERB_TESTCARD)
            error = testcard_draw(&canvas);
        else
            error = draw_shape(&canvas, shape->command, inherited, &size);
    }
    return canvas_finish(&canvas, sheet);
}
