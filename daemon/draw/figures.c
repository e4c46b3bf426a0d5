/* The canvas's shapes. Each takes the cheapest coverage source that its style and transform allow. */
#include "draw/plot.h"

/* Dashes that repeat within this many pixels are drawn as a solid line of their mean density. */
#define FINEST_PERIOD 0.25
/* An aliased stroke up to this wide is plotted pixel by pixel. The excess allows for rounding. */
#define HAIRLINE_WIDTH 1.000001

/* A rectangle grown by two radii, with round corners unless they are 0. An ellipse has a point for a core. */
struct rounded {
    struct rect core;
    struct point radii;
};

static struct outline *begin_edges(struct drawing *drawing)
{
    outline_begin(&drawing->canvas->outline, drawing->transform, drawing->style->aliased);
    return &drawing->canvas->outline;
}

static struct nib nib_of(const struct style *style)
{
    return (struct nib){style->width, style->cap, style->join, style->miter_limit};
}

static bool is_hairline(const struct drawing *drawing)
{
    return drawing->style->aliased && drawing->style->width * drawing->stretch <= HAIRLINE_WIDTH;
}

static void add_plot(struct drawing *drawing, const struct stencil *plot, struct paint paint)
{
    if (plot)
        drawing_add_stencil(drawing, plot, paint);
}

static void add_fill(struct drawing *drawing, struct path path)
{
    path_fill(path, begin_edges(drawing));
    drawing_add_edges(drawing, drawing->fill, drawing->style->even_odd);
}

static void add_stroke(struct drawing *drawing, struct path path)
{
    const struct style *style = drawing->style;
    struct nib nib = nib_of(style);
    struct paint paint = drawing->stroke;
    struct rhythm rhythm;
    rhythm_init(&rhythm, &style->dashes);
    if (rhythm.count && rhythm.period * drawing->stretch < FINEST_PERIOD) {
        if (!style->aliased)
            paint =
                paint_fade(paint, (uint32_t)lround(clamp_double(rhythm_density(&rhythm, &nib), 0, 1) * 255));
        rhythm.count = 0;
    }

    if (is_hairline(drawing)) {
        add_plot(drawing, plot_path(drawing, path, &rhythm), paint);
    } else {
        path_stroke(path, begin_edges(drawing), nib, &rhythm);
        drawing_add_edges(drawing, paint, false);
    }
}

static bool kernel_suits(double radius)
{
    return radius >= ROUND_MIN_RADIUS && radius <= ROUND_MAX_RADIUS;
}

/* All within `outer` of the core but not within `inner`. A negative `inner` reaches into the core. */
static void add_round_box(struct drawing *drawing, struct rect core, double outer, double inner,
                          struct paint paint)
{
    const struct matrix *m = drawing->transform;
    bool hole = !rect_empty(rect_grow(core, inner)), circle = core.x0 == core.x1 && core.y0 == core.y1;
    bool keeps_form = !m || (matrix_keeps_circles(m) && (circle || matrix_keeps_axes(m)));
    double scale = drawing->stretch;
    if (keeps_form && !drawing->style->aliased && kernel_suits(outer * scale) &&
        (!hole || kernel_suits(inner * scale))) {
        drawing_add_round_box(drawing, m ? matrix_apply_rect(m, core) : core, outer * scale,
                              hole ? inner * scale : 0, paint);
        return;
    }
    struct outline *outline = begin_edges(drawing);
    outline_round_box(outline, core, outer, false);
    if (hole)
        outline_round_box(outline, rect_grow(core, min_double(inner, 0)), max_double(inner, 0), true);
    drawing_add_edges(drawing, paint, false);
}

static void add_corners(struct outline *outline, struct rect rect)
{
    const struct point corners[4] = {
        {rect.x0, rect.y0}, {rect.x1, rect.y0}, {rect.x1, rect.y1}, {rect.x0, rect.y1}};
    for (int i = 0; i < 4; i++)
        outline_line(outline, corners[i], corners[(i + 1) % 4]);
}

/* All of `outer` that is not in `inner`, which may be empty. */
static inline void add_frame(struct drawing *drawing, struct rect outer, struct rect inner,
                             struct paint paint)
{
    const struct matrix *m = drawing->transform;
    if (rect_empty(inner) && (!m || matrix_keeps_axes(m))) {
        drawing_add_box(drawing, m ? matrix_apply_rect(m, outer) : outer, paint);
        return;
    }
    struct outline *outline = begin_edges(drawing);
    add_corners(outline, outer);
    if (!rect_empty(inner))
        add_corners(outline, (struct rect){inner.x1, inner.y0, inner.x0, inner.y1});
    drawing_add_edges(drawing, paint, false);
}

/* Clockwise from the left end of the top side, as SVG has it, which is where dashes start. */
static void trace_rectangle(const void *data, struct pen *pen)
{
    const struct rounded *shape = data;
    struct rect core = shape->core;
    double radius = shape->radii.x;
    const struct point corners[4] = {
        {core.x1, core.y0}, {core.x1, core.y1}, {core.x0, core.y1}, {core.x0, core.y0}};
    struct point outward = {0, -radius};
    pen_move(pen, point_add(corners[3], outward));
    for (int i = 0; i < 4; i++) {
        struct point next = {-outward.y, outward.x};
        pen_line(pen, point_add(corners[i], outward));
        if (radius > 0)
            pen_arc(pen, (struct arc){corners[i], outward, next, 0, M_PI_2}, point_add(corners[i], next));
        outward = next;
    }
    pen_close(pen);
}

/* Clockwise from the right. */
static void trace_ellipse(const void *data, struct pen *pen)
{
    const struct rounded *shape = data;
    struct point center = {shape->core.x0, shape->core.y0}, across = {shape->radii.x, 0},
                 down = {0, shape->radii.y};
    pen_move(pen, point_add(center, across));
    for (int i = 0; i < 4; i++) {
        pen_arc(pen, (struct arc){center, across, down, 0, M_PI_2}, point_add(center, down));
        struct point next = point_scale(across, -1);
        across = down;
        down = next;
    }
    pen_close(pen);
}

static __attribute__((noinline)) int draw_rect(struct canvas *canvas, struct rect rect, double radius,
                                               const struct style *style)
{
    if (rect_empty(rect))
        return canvas->outline.error;
    radius = clamp_double(radius, 0, min_double(rect.x1 - rect.x0, rect.y1 - rect.y0) / 2);
    struct rect core = rect_grow(rect, -radius);
    double half_width = style->width / 2;

    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    if (drawing.fills && radius > 0)
        add_round_box(&drawing, core, radius, -INFINITY, drawing.fill);
    else if (drawing.fills)
        add_frame(&drawing, rect, (struct rect){0}, drawing.fill);
    if (!drawing.strokes)
        return drawing_end(&drawing);

    bool plain = !style->dashes.count && !is_hairline(&drawing);
    if (plain && (radius > 0 || style->join == JOIN_ROUND))
        add_round_box(&drawing, core, radius + half_width, radius - half_width, drawing.stroke);
    else if (plain && style->join == JOIN_MITER && style->miter_limit >= M_SQRT2)
        add_frame(&drawing, rect_grow(rect, half_width), rect_grow(rect, -half_width), drawing.stroke);
    else
        add_stroke(&drawing, (struct path){trace_rectangle, &(struct rounded){core, {radius, radius}}});
    return drawing_end(&drawing);
}

int canvas_rect(struct canvas *canvas, struct rect rect, double radius, const struct style *style)
{
    if (radius <= 0 && canvas_add_block(canvas, &rect, style))
        return canvas->outline.error;
    return draw_rect(canvas, rect, radius, style);
}

/* Whether the midpoint algorithms apply, and if so what they are to draw. */
static bool find_oval(const struct drawing *drawing, struct point center, struct point radii,
                      struct oval *oval)
{
    const struct matrix *m = &drawing->style->transform;
    if (!drawing->style->aliased || (drawing->strokes && !is_hairline(drawing)))
        return false;
    oval->center = matrix_apply(m, center);
    oval->circle = oval->circle && matrix_keeps_circles(m);
    if (radii.x == radii.y && matrix_keeps_circles(m))
        radii = point_scale(radii, drawing->stretch);
    else if (matrix_keeps_axes(m))
        radii = matrix_apply_linear(m, radii);
    else
        return false;
    oval->radii = (struct point){fabs(radii.x), fabs(radii.y)};
    return max_double(oval->radii.x, oval->radii.y) <= PLOT_MAX_RADIUS;
}

static int draw_ellipse(struct canvas *canvas, struct point center, struct point radii, bool circle,
                        const struct style *style)
{
    if (radii.x <= 0 || radii.y <= 0)
        return canvas->outline.error;
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    struct rounded shape = {rect_between(center, center), radii};
    struct path path = {trace_ellipse, &shape};
    struct oval oval = {.circle = circle};
    bool plotted = find_oval(&drawing, center, radii, &oval), round = radii.x == radii.y;

    if (drawing.fills && plotted)
        add_plot(&drawing, plot_oval(&drawing, oval, true), drawing.fill);
    else if (drawing.fills && round)
        add_round_box(&drawing, shape.core, radii.x, -INFINITY, drawing.fill);
    else if (drawing.fills)
        add_fill(&drawing, path);

    bool solid = drawing.strokes && !style->dashes.count;
    if (solid && plotted)
        add_plot(&drawing, plot_oval(&drawing, oval, false), drawing.stroke);
    else if (solid && round && !is_hairline(&drawing))
        add_round_box(&drawing, shape.core, radii.x + style->width / 2, radii.x - style->width / 2,
                      drawing.stroke);
    else if (drawing.strokes)
        add_stroke(&drawing, path);
    return drawing_end(&drawing);
}

int canvas_circle(struct canvas *canvas, struct point center, double radius, const struct style *style)
{
    return draw_ellipse(canvas, center, (struct point){radius, radius}, true, style);
}

int canvas_ellipse(struct canvas *canvas, struct point center, struct point radii, const struct style *style)
{
    return draw_ellipse(canvas, center, radii, false, style);
}

int canvas_point(struct canvas *canvas, struct point at, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, false);
    if (!drawing.strokes)
        return drawing_end(&drawing);

    double size = style->width * drawing.stretch;
    struct rect core = rect_between(at, at);
    if (size <= HAIRLINE_WIDTH) {
        struct point placed = matrix_apply(&style->transform, at),
                     corner = {floor(placed.x), floor(placed.y)};
        struct paint paint =
            paint_fade(drawing.stroke, style->aliased ? 255 : (uint32_t)lround(size * size * 255));
        drawing_add_box(&drawing, (struct rect){corner.x, corner.y, corner.x + 1, corner.y + 1}, paint);
    } else if (style->cap == CAP_SQUARE) {
        add_frame(&drawing, rect_grow(core, style->width / 2), (struct rect){0}, drawing.stroke);
    } else {
        add_round_box(&drawing, core, style->width / 2, -INFINITY, drawing.stroke);
    }
    return drawing_end(&drawing);
}

static void trace_line(const void *data, struct pen *pen)
{
    const struct point *ends = data;
    pen_move(pen, ends[0]);
    pen_line(pen, ends[1]);
}

int canvas_line(struct canvas *canvas, struct point from, struct point to, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, false);
    if (drawing.strokes && (style->dashes.count || is_hairline(&drawing))) {
        add_stroke(&drawing, (struct path){trace_line, (struct point[]){from, to}});
    } else if (drawing.strokes) {
        struct nib nib = nib_of(style);
        stroke_line(begin_edges(&drawing), from, to, &nib);
        drawing_add_edges(&drawing, drawing.stroke, false);
    }
    return drawing_end(&drawing);
}

int canvas_path(struct canvas *canvas, struct path path, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    if (drawing.fills)
        add_fill(&drawing, path);
    if (drawing.strokes)
        add_stroke(&drawing, path);
    return drawing_end(&drawing);
}
