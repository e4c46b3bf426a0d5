#include "draw/canvas.h"

#include <errno.h>

#include "base/excess.h"
#include "draw/drawing.h"
#include "draw/facet_kernels.h"

/* A batch is rendered when it has grown this large, which bounds the memory for any number of shapes. */
#define BATCH_OPS 32768
#define BATCH_BYTES (4 << 20)
#define BATCH_EDGES 262144
#define BATCH_KEPT_BYTES (8 << 20)

struct keepsake {
    struct keepsake *next;
    void (*release)(void *memory);
    _Alignas(16) char memory[];
};

void canvas_init(struct canvas *canvas, int width, int height, const struct sheet *base, enum isa isa,
                 struct budget *budget, struct work *work)
{
    *canvas = (struct canvas){width, height, isa, base, .outline = {budget, {work}, {0, 0, width, height}}};
    /* Slices and fixed point hold no more. */
    if (width > LIMIT_CANVAS_SIDE || height > LIMIT_CANVAS_SIDE) {
        canvas->outline.view = (struct rect){0};
        canvas->outline.error = -EXCESS_CANVAS;
    }
}

void *canvas_keep(struct canvas *canvas, size_t size, void (*release)(void *memory), size_t held)
{
    struct keep *kept = &canvas->kept;
    size_t header = release ? sizeof(struct keepsake) : 0;
    void *memory = stash_take(&kept->stash, canvas->outline.budget, header + size);
    if (!memory) {
        canvas->outline.error = -ENOMEM;
        return NULL;
    }
    canvas->kept_bytes += size + held;
    if (!release)
        return memory;
    struct keepsake *keepsake = memory;
    *keepsake = (struct keepsake){kept->keepsakes, release};
    kept->keepsakes = keepsake;
    return keepsake->memory;
}

int canvas_charge(struct canvas *canvas, size_t bytes)
{
    if (!budget_charge(canvas->outline.budget, bytes))
        return -ENOMEM;
    canvas->charged += bytes;
    return 0;
}

static bool is_pinned(const struct canvas *canvas)
{
    return canvas->pinned.stash.blocks != NULL;
}

static void drop_keepsakes(struct canvas *canvas)
{
    struct keep *kept = &canvas->kept;
    for (; kept->keepsakes != canvas->pinned.keepsakes; kept->keepsakes = kept->keepsakes->next)
        kept->keepsakes->release(kept->keepsakes->memory);
    stash_rewind(&kept->stash, canvas->pinned.stash);
    budget_refund(canvas->outline.budget, canvas->charged);
    canvas->kept_bytes = canvas->charged = 0;
    canvas->image = NULL;
    canvas->overdue = is_pinned(canvas);
}

static void render(struct canvas *canvas)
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
    batch_clear(batch);
    outline->count = 0;
}

inline void canvas_settle(struct canvas *canvas)
{
    bool due = canvas->batch.count >= BATCH_OPS || canvas->batch.stash.total >= BATCH_BYTES ||
               canvas->outline.count >= BATCH_EDGES || canvas->kept_bytes >= BATCH_KEPT_BYTES ||
               canvas->charged >= BATCH_KEPT_BYTES || (canvas->overdue && !is_pinned(canvas));
    if (due && !canvas->outline.error) {
        render(canvas);
        drop_keepsakes(canvas);
    }
}

void canvas_pin(struct canvas *canvas, bool on)
{
    canvas->pinned = on ? canvas->kept : (struct keep){0};
    if (!on)
        canvas_settle(canvas);
}

void canvas_fail(struct canvas *canvas, int error)
{
    if (!canvas->outline.error)
        canvas->outline.error = error;
}

int canvas_picture(struct canvas *canvas, const struct sheet **sheet)
{
    if (!canvas->outline.error)
        render(canvas);
    *sheet = canvas->sheet;
    return canvas->outline.error;
}

int canvas_finish(struct canvas *canvas, struct sheet **sheet)
{
    if (!canvas->outline.error)
        render(canvas);
    drop_keepsakes(canvas);
    batch_clear(&canvas->batch);
    budget_free(canvas->outline.edges);

    int error = canvas->outline.error;
    if (error)
        sheet_unref(canvas->sheet);
    *sheet = error ? NULL : canvas->sheet;
    return error;
}

/* `bounds` isn't empty. False if the canvas has failed. */
static inline __attribute__((always_inline)) bool add_slices(struct canvas *canvas, struct box bounds,
                                                             enum slice_kind kind, uint32_t color_or_stride,
                                                             const void *source)
{
    struct outline *outline = &canvas->outline;
    struct batch *batch = &canvas->batch;
    if (!batch->bins && !outline->error)
        outline->error = batch_open(batch, outline->budget, canvas->height);
    if (!outline->error)
        outline->error = batch_add(batch, outline->budget, bounds, kind, color_or_stride, source);
    batch->effort += 100 + (int64_t)box_width(bounds) * box_height(bounds) / 2;
    return !outline->error;
}

/* Returns the operation for its source to be filled in, or NULL if there is nothing to do. */
static inline struct op *add_op(struct drawing *drawing, enum source source, struct box bounds,
                                struct paint paint)
{
    struct canvas *canvas = drawing->canvas;
    if (box_empty(bounds))
        return NULL;
    struct op *op = stash_take(&canvas->batch.stash, canvas->outline.budget, sizeof *op);
    if (!op)
        canvas_fail(canvas, -ENOMEM);
    if (!op || !add_slices(canvas, bounds, SLICE_OP, 0, op))
        return NULL;

    if (paint.shader)
        canvas->batch.effort += (int64_t)box_width(bounds) * box_height(bounds) * 3 / 2;
    drawing->bounds = box_union(drawing->bounds, bounds);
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

void drawing_add_box(struct drawing *drawing, struct rect rect, struct paint paint)
{
    if (drawing->style->aliased)
        rect = rect_snap(rect);
    struct box box = box_intersect(fixed_box_from(rect, drawing->canvas->outline.view), drawing->clip);
    struct op *op = box_empty(box) ? NULL : add_op(drawing, SOURCE_BOX, fixed_box_pixels(box), paint);
    if (op)
        op->box = box;
}

/* NULL where they wouldn't pay. */
static const struct bundle *bundle_edges(struct canvas *canvas, const struct op *op)
{
    if (op->edges.count < (size_t)2 * BUNDLE_EDGES || box_height(tile_span(op->bounds)) < 2)
        return NULL;
    struct bundle *bundles = stash_take(&canvas->batch.stash, canvas->outline.budget,
                                        scan_bundle_count(op->edges.count) * sizeof *bundles);
    if (bundles)
        scan_bundle(canvas->outline.edges + op->edges.first, op->edges.count, bundles);
    else
        canvas_fail(canvas, -ENOMEM);
    return bundles;
}

void drawing_add_edges(struct drawing *drawing, struct paint paint, bool even_odd)
{
    struct outline *outline = &drawing->canvas->outline;
    struct batch *batch = &drawing->canvas->batch;
    size_t count = outline->count - outline->first;
    struct box extent = outline_extent(outline);
    enum source source = count <= FACET_EDGES && !outline->aliased ? SOURCE_FACET : SOURCE_EDGES;
    struct op *op = count ? add_clipped_op(drawing, source, extent, paint) : NULL;
    if (!op) {
        outline->count = outline->first;
        return;
    }
    struct box pixels = fixed_box_pixels(extent);
    op->edges.first = outline->first;
    op->edges.count = count;
    op->edges.bundles = bundle_edges(drawing->canvas, op);
    op->edges.even_odd = even_odd;
    op->edges.aliased = outline->aliased;
    op->edges.x0 = pixels.x0;
    op->edges.x1 = pixels.x1;
    if (source == SOURCE_EDGES)
        batch->widest_path = max_int(batch->widest_path, box_width(pixels));
    batch->effort += 50 * (int64_t)count;
}

void drawing_add_round_box(struct drawing *drawing, struct rect core, double outer, double inner,
                           struct paint paint)
{
    struct rect view = drawing->canvas->outline.view;
    struct op *op =
        add_clipped_op(drawing, SOURCE_ROUND_BOX, fixed_box_from(rect_grow(core, outer), view), paint);
    if (op)
        op->round_box =
            (struct round_box){fixed_box_from(core, rect_grow(view, outer + 1)), (float)outer, (float)inner};
}

void drawing_add_stencil(struct drawing *drawing, const struct stencil *stencil, struct paint paint)
{
    struct box sheet = {0, 0, drawing->canvas->width, drawing->canvas->height};
    struct box bounds = box_intersect(stencil->bounds, sheet);
    struct op *op = box_empty(bounds)
                        ? NULL
                        : add_clipped_op(drawing, SOURCE_STENCIL, fixed_box_of_pixels(bounds), paint);
    if (op)
        op->stencil = stencil;
}

static inline bool is_identity(const struct matrix *m)
{
    return matrix_only_moves(m) && m->e == 0 && m->f == 0;
}

bool transform_shows(const struct matrix *m)
{
    double farthest = CANVAS_MAX_STRETCH * CANVAS_MAX_STRETCH;
    return fabs(m->a * m->d - m->b * m->c) > 1 / farthest && matrix_stretch(m) <= CANVAS_MAX_STRETCH &&
           fabs(m->e) + fabs(m->f) <= farthest;
}

void drawing_begin(struct drawing *drawing, struct canvas *canvas, const struct style *style, bool has_inside)
{
    drawing->canvas = canvas;
    drawing->bounds = (struct box){0};
    drawing->clip =
        fixed_box_from(style->aliased ? rect_snap(style->clip) : style->clip, canvas->outline.view);
    if (style->clip_stencil)
        drawing->clip = box_intersect(drawing->clip, fixed_box_of_pixels(style->clip_stencil->bounds));
    drawing->style = style;
    drawing->transform = is_identity(&style->transform) ? NULL : &style->transform;
    drawing->stretch = drawing->transform ? matrix_stretch(drawing->transform) : 1;
    drawing->opacity = (uint32_t)(clamp_double(style->opacity, 0, 1) * 255 + 0.5);

    bool replaces = style->blend == BLEND_SOURCE;
    bool shows = (drawing->opacity > 0 || replaces) && !box_empty(drawing->clip) &&
                 (!drawing->transform || transform_shows(drawing->transform));
    drawing->fills = shows && has_inside && paint_counts(style->fill, style->blend);
    drawing->strokes = shows && style->width > 0 && paint_counts(style->stroke, style->blend);
    drawing->grouped = drawing->fills && drawing->strokes && drawing->opacity < 255 && !replaces;
    drawing->fill = paint_fade(style->fill, drawing->grouped ? 255 : drawing->opacity);
    drawing->stroke = paint_fade(style->stroke, drawing->grouped ? 255 : drawing->opacity);
}

static inline int end_shape(struct canvas *canvas, struct box bounds)
{
    canvas->batch.bounds = box_union(canvas->batch.bounds, bounds);
    if (!canvas->outline.error)
        canvas->outline.error = meter_add(&canvas->outline.meter, 200 + box_height(bounds) / 8);
    canvas_settle(canvas);
    return canvas->outline.error;
}

static void add_shaded_block(struct canvas *canvas, struct box box, const struct style *style)
{
    const struct shader *shader = style->fill.shader;
    int stride;
    const uint32_t *rows =
        shader->lend && style->fill.color == UINT32_MAX ? shader->lend(shader, box, &stride) : NULL;
    if (rows) {
        enum slice_kind kind = shader->opaque ? SLICE_OPAQUE_ROWS : SLICE_ROWS;
        add_slices(canvas, box, kind, (uint32_t)stride, rows);
        return;
    }
    struct op *op = add_op(&(struct drawing){canvas, .style = style}, SOURCE_BOX, box, style->fill);
    if (op)
        op->box = fixed_box_of_pixels(box);
}

bool canvas_add_block(struct canvas *canvas, const struct rect *rect, const struct style *style)
{
    struct paint paint = style->fill;
    if (!paint.color || style->stroke.color || style->blend != BLEND_OVER || style->clip_stencil ||
        style->opacity != 1 || !is_identity(&style->transform))
        return false;
    struct rect shown = rect_intersect(rect_intersect(*rect, style->clip), canvas->outline.view);
    if (rect_empty(shown))
        return false;
    struct box box = {(int)shown.x0, (int)shown.y0, (int)shown.x1, (int)shown.y1};
    /* Truncation only lowers, so the fractions can't cancel. */
    if ((shown.x0 - box.x0) + (shown.y0 - box.y0) + (shown.x1 - box.x1) + (shown.y1 - box.y1) > 0)
        return false;

    if (!paint.shader)
        add_slices(canvas, box, SLICE_COLOR, paint.color, NULL);
    else
        add_shaded_block(canvas, box, style);
    end_shape(canvas, box);
    return true;
}

int drawing_end(struct drawing *drawing)
{
    struct canvas *canvas = drawing->canvas;
    if (drawing->grouped) {
        drawing->grouped = false;
        struct op *op = add_op(drawing, SOURCE_GROUP, drawing->bounds, (struct paint){0});
        if (op)
            op->group_opacity = drawing->opacity;
    }
    return end_shape(canvas, drawing->bounds);
}

int canvas_stencil(struct canvas *canvas, const struct stencil *stencil, const struct style *style)
{
    struct drawing drawing;
    drawing_begin(&drawing, canvas, style, true);
    if (drawing.fills)
        drawing_add_stencil(&drawing, stencil, drawing.fill);
    return drawing_end(&drawing);
}
