#include "draw/canvas.h"

#include <errno.h>

#include "draw/stroke.h"

/* A batch is rendered when it has grown this large, which bounds the memory for any number of shapes. */
#define BATCH_OPS 32768
#define BATCH_EDGES 262144
#define BATCH_KEPT_BYTES (8 << 20)

struct keepsake {
    struct keepsake *next;
    void (*release)(void *memory);
    _Alignas(16) char memory[];
};

/* One shape on its way into the batch. */
struct drawing {
    struct canvas *canvas;
    struct box clip; /* fixed point, within the sheet */
    const struct style *style;
    bool fills, strokes, grouped;
    struct paint fill, stroke;
    uint32_t opacity;
    struct box bounds; /* of its operations so far */
};

void canvas_init(struct canvas *canvas, int width, int height, const struct sheet *base, enum isa isa,
                 struct budget *budget, struct work *work)
{
    *canvas = (struct canvas){width, height, isa, base, .outline = {budget, {work}, {0, 0, width, height}}};
}

void *canvas_keep(struct canvas *canvas, size_t size, void (*release)(void *memory), size_t held)
{
    struct keepsake *keepsake = budget_alloc(canvas->outline.budget, sizeof *keepsake + size);
    if (!keepsake) {
        canvas->outline.error = -ENOMEM;
        return NULL;
    }
    *keepsake = (struct keepsake){canvas->keepsakes, release};
    canvas->keepsakes = keepsake;
    canvas->kept_bytes += size + held;
    return keepsake->memory;
}

static void drop_keepsakes(struct canvas *canvas)
{
    for (struct keepsake *keepsake; (keepsake = canvas->keepsakes);) {
        canvas->keepsakes = keepsake->next;
        if (keepsake->release)
            keepsake->release(keepsake->memory);
        budget_free(keepsake);
    }
    canvas->kept_bytes = 0;
}

static void flush(struct canvas *canvas)
{
    struct outline *outline = &canvas->outline;
    struct batch *batch = &canvas->batch;
    struct sheet *sheet = sheet_create(outline->budget, canvas->width, canvas->height,
                                       canvas->sheet ? canvas->sheet : canvas->base, batch->bounds);
    /* Dropped before rendering, so that its tiles are no longer shared and need no copying. */
    sheet_unref(canvas->sheet);
    canvas->sheet = sheet;

    batch->edges = outline->edges;
    if (!sheet)
        outline->error = -ENOMEM;
    else if (batch->count > 0)
        outline->error = batch_render(batch, sheet, canvas->isa, outline->meter.work);
    *batch = (struct batch){.ops = batch->ops, .capacity = batch->capacity};
    outline->count = 0;
    drop_keepsakes(canvas);
}

int canvas_finish(struct canvas *canvas, struct sheet **sheet)
{
    if (!canvas->outline.error)
        flush(canvas);
    drop_keepsakes(canvas);
    budget_free(canvas->batch.ops);
    budget_free(canvas->outline.edges);

    int error = canvas->outline.error;
    if (error)
        sheet_unref(canvas->sheet);
    *sheet = error ? NULL : canvas->sheet;
    return error;
}

/* Returns the operation for its source to be filled in, or NULL if there is nothing to do. */
static inline struct op *add_op(struct drawing *drawing, enum source source, struct box bounds,
                                struct paint paint)
{
    struct outline *outline = &drawing->canvas->outline;
    struct batch *batch = &drawing->canvas->batch;
    if (box_empty(bounds))
        return NULL;
    if (batch->count == batch->capacity && !outline->error)
        outline->error = budget_reserve(outline->budget, &batch->ops, &batch->capacity, batch->count + 1,
                                        sizeof(struct op));
    if (outline->error)
        return NULL;

    drawing->bounds = box_union(drawing->bounds, bounds);
    batch->effort += 100 + (int64_t)box_width(bounds) * box_height(bounds) / 2;
    struct op *op = &batch->ops[batch->count++];
    op->bounds = bounds;
    op->clip = drawing->clip;
    op->clip_stencil = drawing->style->clip_stencil;
    op->paint = paint;
    op->blend = (uint8_t)(drawing->grouped ? BLEND_OVER : drawing->style->blend);
    op->source = (uint8_t)source;
    op->clipped = false;
    op->grouped = drawing->grouped;
    return op;
}

/* `extent` is in fixed point and within the sheet. */
static struct op *add_clipped_op(struct drawing *drawing, enum source source, struct box extent,
                                 struct paint paint)
{
    struct box touched = fixed_box_of_pixels(fixed_box_pixels(extent));
    struct box visible = box_intersect(touched, drawing->clip);
    if (box_empty(extent) || box_empty(visible))
        return NULL;
    struct op *op = add_op(drawing, source, fixed_box_pixels(visible), paint);
    if (op)
        op->clipped = !box_equal(visible, touched);
    return op;
}

static void add_box(struct drawing *drawing, struct rect rect, struct paint paint)
{
    struct box box = box_intersect(fixed_box_from(rect, drawing->canvas->outline.view), drawing->clip);
    struct op *op = box_empty(box) ? NULL : add_op(drawing, SOURCE_BOX, fixed_box_pixels(box), paint);
    if (op)
        op->box = box;
}

/* Takes the edges since outline_begin. */
static void add_edges(struct drawing *drawing, struct paint paint, bool even_odd)
{
    struct outline *outline = &drawing->canvas->outline;
    struct batch *batch = &drawing->canvas->batch;
    size_t count = outline->count - outline->first;
    struct op *op = count ? add_clipped_op(drawing, SOURCE_EDGES, outline->bounds, paint) : NULL;
    if (!op) {
        outline->count = outline->first;
        return;
    }
    struct box pixels = fixed_box_pixels(outline->bounds);
    op->edges.first = outline->first;
    op->edges.count = count;
    op->edges.even_odd = even_odd;
    op->edges.x0 = pixels.x0;
    op->edges.x1 = pixels.x1;
    batch->widest_path = max_int(batch->widest_path, box_width(pixels));
    batch->effort += 50 * (int64_t)count;
}

static bool kernel_suits(double radius)
{
    return radius >= ROUND_MIN_RADIUS && radius <= ROUND_MAX_RADIUS;
}

/* All within `outer` of the core but not within `inner`. A negative `inner` reaches into the core. */
static void add_round_box(struct drawing *drawing, struct rect core, double outer, double inner,
                          struct paint paint)
{
    struct outline *outline = &drawing->canvas->outline;
    bool hole = !rect_empty(rect_grow(core, inner));
    if (!kernel_suits(outer) || (hole && !kernel_suits(inner))) {
        outline_begin(outline);
        outline_round_box(outline, core, outer, false);
        if (hole)
            outline_round_box(outline, rect_grow(core, min_double(inner, 0)), max_double(inner, 0), true);
        add_edges(drawing, paint, false);
        return;
    }

    struct box extent = fixed_box_from(rect_grow(core, outer), outline->view);
    struct op *op = add_clipped_op(drawing, SOURCE_ROUND_BOX, extent, paint);
    if (op) {
        struct box near_core = fixed_box_from(core, rect_grow(outline->view, outer + 1));
        op->round_box = (struct round_box){near_core, (float)outer, hole ? (float)inner : 0};
    }
}

static void add_frame(struct drawing *drawing, struct rect rect, double half_width, struct paint paint)
{
    struct outline *outline = &drawing->canvas->outline;
    struct rect outer = rect_grow(rect, half_width), inner = rect_grow(rect, -half_width);
    if (rect_empty(inner)) {
        add_box(drawing, outer, paint);
        return;
    }
    /* Horizontal edges add nothing. */
    outline_begin(outline);
    outline_line(outline, (struct point){outer.x0, outer.y1}, (struct point){outer.x0, outer.y0});
    outline_line(outline, (struct point){inner.x0, inner.y0}, (struct point){inner.x0, inner.y1});
    outline_line(outline, (struct point){inner.x1, inner.y1}, (struct point){inner.x1, inner.y0});
    outline_line(outline, (struct point){outer.x1, outer.y0}, (struct point){outer.x1, outer.y1});
    add_edges(drawing, paint, false);
}

static inline void drawing_begin(struct drawing *drawing, struct canvas *canvas, const struct style *style,
                                 bool has_inside)
{
    drawing->canvas = canvas;
    drawing->bounds = (struct box){0};
    drawing->clip = fixed_box_from(style->clip, canvas->outline.view);
    if (style->clip_stencil)
        drawing->clip = box_intersect(drawing->clip, fixed_box_of_pixels(style->clip_stencil->bounds));
    drawing->style = style;
    drawing->opacity = (uint32_t)(clamp_double(style->opacity, 0, 1) * 255 + 0.5);

    bool shows = drawing->opacity > 0 && !box_empty(drawing->clip);
    drawing->fills = shows && has_inside && paint_visible(style->fill);
    drawing->strokes = shows && style->width > 0 && paint_visible(style->stroke);
    drawing->grouped = drawing->fills && drawing->strokes && drawing->opacity < 255;
    drawing->fill = paint_fade(style->fill, drawing->grouped ? 255 : drawing->opacity);
    drawing->stroke = paint_fade(style->stroke, drawing->grouped ? 255 : drawing->opacity);
}

static inline int drawing_end(struct drawing *drawing)
{
    struct canvas *canvas = drawing->canvas;
    if (drawing->grouped) {
        drawing->grouped = false;
        struct op *op = add_op(drawing, SOURCE_GROUP, drawing->bounds, (struct paint){0});
        if (op)
            op->group_opacity = drawing->opacity;
    }
    canvas->batch.bounds = box_union(canvas->batch.bounds, drawing->bounds);
    if (outline_spend(&canvas->outline, 200) &&
        (canvas->batch.count >= BATCH_OPS || canvas->outline.count >= BATCH_EDGES ||
         canvas->kept_bytes >= BATCH_KEPT_BYTES))
        flush(canvas);
    return canvas->outline.error;
}

/* The shape is `core` grown by `radius`, and has an area. */
static int draw_round_box(struct canvas *canvas, struct rect core, double radius, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    double half_width = style->width / 2;
    if (drawing.fills && radius > 0)
        add_round_box(&drawing, core, radius, -INFINITY, drawing.fill);
    else if (drawing.fills)
        add_box(&drawing, core, drawing.fill);
    if (drawing.strokes && radius > 0)
        add_round_box(&drawing, core, radius + half_width, radius - half_width, drawing.stroke);
    else if (drawing.strokes)
        add_frame(&drawing, core, half_width, drawing.stroke);
    return drawing_end(&drawing);
}

int canvas_rect(struct canvas *canvas, struct rect rect, double radius, const struct style *style)
{
    if (rect_empty(rect))
        return canvas->outline.error;
    radius = clamp_double(radius, 0, min_double(rect.x1 - rect.x0, rect.y1 - rect.y0) / 2);
    return draw_round_box(canvas, rect_grow(rect, -radius), radius, style);
}

int canvas_circle(struct canvas *canvas, struct point center, double radius, const struct style *style)
{
    if (radius <= 0)
        return canvas->outline.error;
    return draw_round_box(canvas, (struct rect){center.x, center.y, center.x, center.y}, radius, style);
}

int canvas_line(struct canvas *canvas, struct point from, struct point to, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, false);
    if (drawing.strokes) {
        outline_begin(&canvas->outline);
        stroke_line(&canvas->outline, from, to, style->width);
        add_edges(&drawing, drawing.stroke, false);
    }
    return drawing_end(&drawing);
}

int canvas_path(struct canvas *canvas, struct path path, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    if (drawing.fills) {
        outline_begin(&canvas->outline);
        path_fill(path, &canvas->outline);
        add_edges(&drawing, drawing.fill, style->even_odd);
    }
    if (drawing.strokes) {
        outline_begin(&canvas->outline);
        path_stroke(path, &canvas->outline, style->width);
        add_edges(&drawing, drawing.stroke, false);
    }
    return drawing_end(&drawing);
}

int canvas_stencil(struct canvas *canvas, const struct stencil *stencil, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    struct box bounds = box_intersect(stencil->bounds, (struct box){0, 0, canvas->width, canvas->height});
    struct op *op = NULL;
    if (drawing.fills && !box_empty(bounds))
        op = add_clipped_op(&drawing, SOURCE_STENCIL, fixed_box_of_pixels(bounds), drawing.fill);
    if (op)
        op->stencil = stencil;
    return drawing_end(&drawing);
}
