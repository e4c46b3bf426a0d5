/*
 * Upright text of moderate size is pressed from cached coverage, with its baselines on whole pixels. Any
 * other is one path of the outlines that may be in sight. Colour glyphs are pictures, drawn over the rest.
 */
#include "server/lettering_glyphs.h"

#include <errno.h>

#include "base/excess.h"
#include "draw/imprints.h"
#include "draw/sampler.h"

_Static_assert(GLYPH_ROW_ALIGN % IMPRINT_CHUNK == 0, "glyphs are used as imprints");

/* A mitred corner is taken to reach this many stroke widths at most. */
#define STROKE_REACH 16
/* The em squares of the glyphs that are pressed as one stencil, which bounds its memory and a tile's time. */
#define RUN_PIXELS (8 << 20)
/* About what a glyph holds besides its levels, and what its outline does. */
#define GLYPH_BYTES 128
#define OUTLINE_BYTES 512

/* One text on its way to the canvas. */
struct setting {
    struct canvas *canvas;
    const struct text_layout *layout;
    struct point corner;
    const struct style *style;
    struct budget *budget;
    struct work *work;

    bool upright;     /* whether the transform only moves and enlarges evenly */
    struct rect view; /* of the sheet; a glyph whose em square can't reach it is left out */
    double em;        /* the most that an em spans along an axis of the sheet */

    struct glyph_order *orders;
    size_t count;
};

/* The canvas keeps it, followed by the arrays. */
struct pressing {
    struct imprints imprints;
    const struct glyph **glyphs;
};

static double whole(double pixels)
{
    return floor(pixels + 0.5);
}

static struct point origin_of(const struct setting *setting, const struct text_glyph *glyph)
{
    return (struct point){setting->corner.x + glyph->x, setting->corner.y + glyph->y};
}

static struct point origin_on_sheet(const struct setting *setting, const struct text_glyph *glyph)
{
    return matrix_apply(&setting->style->transform, origin_of(setting, glyph));
}

static bool in_sight(const struct setting *setting, const struct text_glyph *glyph, struct point origin)
{
    struct rect near = rect_grow(setting->view, glyph->reach * setting->em);
    return origin.x > near.x0 && origin.x < near.x1 && origin.y > near.y0 && origin.y < near.y1;
}

/* In phases of a pixel. The bias makes truncation round down; the origin is in sight, so it is near. */
static int phases_of(double pixels, bool on_whole_pixels)
{
    const int bias = 1 << 28;
    if (on_whole_pixels)
        return ((int)(pixels + (bias + 0.5)) - bias) * GLYPH_PHASES;
    return (int)(pixels * GLYPH_PHASES + (bias + 0.5)) - bias;
}

static void release_pressing(void *memory)
{
    const struct pressing *pressing = memory;
    for (size_t i = 0; i < pressing->imprints.count; i++)
        glyph_unref(pressing->glyphs[i]);
}

static void release_orders(const struct setting *setting)
{
    for (size_t i = 0; i < setting->count; i++)
        glyph_unref(setting->orders[i].glyph);
}

static int phase_x(const struct setting *setting, const struct text_glyph *glyph, struct point origin)
{
    return phases_of(origin.x, glyph->pixelated || setting->style->aliased);
}

static struct imprint imprint_of(const struct setting *setting, const struct glyph_order *order)
{
    struct point origin = origin_on_sheet(setting, order->wanted);
    int x = (phase_x(setting, order->wanted, origin) - order->phase) / GLYPH_PHASES;
    int y = phases_of(origin.y, true) / GLYPH_PHASES;
    return (struct imprint){box_move(order->glyph->box, x, y), order->glyph->levels, order->glyph->stride};
}

static size_t bytes_each(const struct setting *setting)
{
    return (size_t)(setting->em * setting->em) + GLYPH_BYTES;
}

static int press_run(const struct setting *setting)
{
    size_t count = setting->count, held = 0;
    /* The cache may drop them while they are held here. */
    int error = canvas_charge(setting->canvas, count * bytes_each(setting));
    if (!error)
        error = glyphs_fetch(setting->layout->fonts, setting->style->aliased ? GLYPH_ALIASED : GLYPH_SMOOTH,
                             setting->em, setting->orders, count, setting->work);
    if (error)
        return error;
    for (size_t i = 0; i < count; i++)
        held += setting->orders[i].glyph->bytes;
    size_t size = sizeof(struct pressing) + count * (sizeof(struct imprint) + sizeof(void *)) +
                  imprints_group_count(count) * sizeof(struct box);
    struct pressing *pressing = canvas_keep(setting->canvas, size, release_pressing, held);
    if (!pressing) {
        release_orders(setting);
        return -ENOMEM;
    }

    struct imprint *items = (struct imprint *)(pressing + 1);
    pressing->glyphs = (const struct glyph **)(items + count);
    for (size_t i = 0; i < count; i++) {
        items[i] = imprint_of(setting, &setting->orders[i]);
        pressing->glyphs[i] = setting->orders[i].glyph;
    }
    imprints_init(&pressing->imprints, items, count, (struct box *)(pressing->glyphs + count),
                  setting->canvas->isa);
    return canvas_stencil(setting->canvas, &pressing->imprints.stencil, setting->style);
}

/* A run ends with a line if it can, since letters that touch would leave a faint seam. */
static size_t run_length(const struct setting *setting, size_t first)
{
    const struct glyph_order *orders = setting->orders + first;
    size_t most = RUN_PIXELS / bytes_each(setting);
    if (setting->count - first <= most)
        return setting->count - first;
    for (size_t length = most; length > most / 2; length--)
        if (fabs(orders[length].wanted->y - orders[length - 1].wanted->y) > setting->layout->size / 2)
            return length;
    return most;
}

static int draw_pressed(const struct setting *setting)
{
    int error = 0;
    struct setting run = *setting;
    for (size_t first = 0; first < setting->count && !error; first += run.count) {
        run.orders = setting->orders + first;
        run.count = run_length(setting, first);
        error = press_run(&run);
    }
    return error;
}

static void trace_glyph(const struct glyph *glyph, struct point origin, double size, struct pen *pen)
{
    struct point earlier[2] = {0};
    for (size_t i = 0; i < glyph->point_count; i++) {
        const struct glyph_point *point = &glyph->points[i];
        struct point to = {origin.x + point->x * size, origin.y + point->y * size};
        if (point->step == GLYPH_MOVE)
            pen_move(pen, to);
        else if (point->step == GLYPH_LINE)
            pen_line(pen, to);
        else if (point->step == GLYPH_QUADRATIC)
            pen_quadratic(pen, earlier[1], to);
        else if (point->step == GLYPH_CUBIC)
            pen_cubic(pen, earlier[0], earlier[1], to);
        if (i + 1 == glyph->point_count || point[1].step == GLYPH_MOVE)
            pen_close(pen);
        earlier[0] = earlier[1];
        earlier[1] = to;
    }
}

static void trace_text(const void *data, struct pen *pen)
{
    const struct setting *setting = data;
    for (size_t i = 0; i < setting->count && !pen_stopped(pen); i++) {
        const struct text_glyph *glyph = setting->orders[i].wanted;
        struct point origin = origin_of(setting, glyph);
        /* Where it would be pressed, so that an outline drawn on its own fits the letters. */
        if (setting->upright) {
            struct point exact = origin_on_sheet(setting, glyph);
            origin.x += glyph->pixelated ? (whole(exact.x) - exact.x) / setting->style->transform.a : 0;
            origin.y += (whole(exact.y) - exact.y) / setting->style->transform.d;
        }
        trace_glyph(setting->orders[i].glyph, origin, setting->layout->size, pen);
    }
}

static int draw_traced(const struct setting *setting)
{
    int error = canvas_charge(setting->canvas, setting->count * OUTLINE_BYTES);
    if (!error)
        error = glyphs_fetch(setting->layout->fonts, GLYPH_OUTLINE, 0, setting->orders, setting->count,
                             setting->work);
    if (error)
        return error;
    struct style style = *setting->style;
    style.even_odd = false;
    error = canvas_path(setting->canvas, (struct path){trace_text, setting}, &style);
    release_orders(setting);
    return error;
}

static int draw_plain_glyphs(struct setting *setting, bool stroked)
{
    const struct text_layout *layout = setting->layout;
    bool pressed = setting->upright && !stroked && setting->em <= GLYPH_MAX_SIZE;
    setting->orders = budget_alloc_array(setting->budget, layout->count, sizeof *setting->orders);
    if (!setting->orders)
        return -ENOMEM;
    for (const struct text_glyph *glyph = layout->glyphs; glyph < layout->glyphs + layout->count; glyph++) {
        struct point origin = origin_on_sheet(setting, glyph);
        if (!glyph->colored && in_sight(setting, glyph, origin))
            setting->orders[setting->count++] = (struct glyph_order){
                glyph, pressed ? phase_x(setting, glyph, origin) & (GLYPH_PHASES - 1) : 0};
    }
    int error = !setting->count ? 0 : pressed ? draw_pressed(setting) : draw_traced(setting);
    budget_free(setting->orders);
    return error;
}

static int draw_picture(const struct setting *setting, const struct glyph *glyph, struct point origin)
{
    struct style style = *setting->style;
    double scale = setting->layout->size / glyph->picture_em;
    struct rect place = {origin.x + glyph->box.x0 * scale, origin.y + glyph->box.y0 * scale,
                         origin.x + glyph->box.x1 * scale, origin.y + glyph->box.y1 * scale};
    /* On whole pixels, the reduced picture is shown as it is and not blurred again. */
    if (setting->upright) {
        struct point corner = matrix_apply(&style.transform, (struct point){place.x0, place.y0});
        double width = max_double(whole((place.x1 - place.x0) * style.transform.a), 1);
        double height = max_double(whole((place.y1 - place.y0) * style.transform.d), 1);
        place = (struct rect){whole(corner.x), whole(corner.y), whole(corner.x) + width,
                              whole(corner.y) + height};
        style.transform = MATRIX_IDENTITY;
    }
    struct matrix onto_place = {(place.x1 - place.x0) / glyph->picture->width,  0,        0,
                                (place.y1 - place.y0) / glyph->picture->height, place.x0, place.y0};
    if (paint_visible(style.fill))
        style.opacity *= (style.fill.color >> 24) / 255.0;
    style.stroke = (struct paint){0};
    int error =
        sampler_paint(setting->canvas, glyph->picture,
                      (struct sampling){matrix_multiply(&style.transform, &onto_place), .fleeting = true},
                      setting->work, &style.fill);
    return error ? error : canvas_rect(setting->canvas, place, 0, &style);
}

static bool is_picture_in_sight(const struct setting *setting, const struct text_glyph *glyph)
{
    return glyph->colored && in_sight(setting, glyph, origin_on_sheet(setting, glyph));
}

/* Of the em square above and to the right of the origin, which is about what a picture fills. */
static double pixels_covered(const struct setting *setting, const struct text_glyph *glyph)
{
    struct point origin = origin_of(setting, glyph);
    double half = setting->layout->size / 2;
    struct point middle =
        matrix_apply(&setting->style->transform, (struct point){origin.x + half, origin.y - half});
    struct rect shown =
        rect_intersect(rect_grow(rect_between(middle, middle), setting->em / 2), setting->view);
    return rect_empty(shown) ? 0 : (shown.x1 - shown.x0) * (shown.y1 - shown.y0);
}

static int check_pictures(const struct setting *setting)
{
    const struct text_layout *layout = setting->layout;
    double pixels = 0;
    for (size_t i = 0; i < layout->count; i++)
        pixels += layout->glyphs[i].colored ? pixels_covered(setting, &layout->glyphs[i]) : 0;
    return pixels > LIMIT_TEXT_PICTURE_PIXELS ? -EXCESS_GLYPH_PIXELS : 0;
}

static int draw_colored_glyphs(const struct setting *setting)
{
    const struct text_layout *layout = setting->layout;
    int error = check_pictures(setting);
    for (size_t i = 0; i < layout->count && !error; i++) {
        struct glyph_order order = {&layout->glyphs[i]};
        if (!is_picture_in_sight(setting, order.wanted))
            continue;
        error = glyphs_fetch(layout->fonts, GLYPH_PICTURE, 0, &order, 1, setting->work);
        if (error)
            break;
        error = canvas_charge(setting->canvas, order.glyph->bytes);
        if (!error && order.glyph->picture)
            error = draw_picture(setting, order.glyph, origin_of(setting, order.wanted));
        glyph_unref(order.glyph);
    }
    return error;
}

int lettering_paint(struct canvas *canvas, const struct text_layout *layout, struct point corner,
                    const struct style *style, struct budget *budget, struct work *work)
{
    const struct matrix *m = &style->transform;
    bool stroked = style->width > 0 && paint_counts(style->stroke, style->blend);
    if (layout->count == 0 || !(stroked || paint_counts(style->fill, style->blend)))
        return 0;

    double stretch = max_double(fabs(m->a) + fabs(m->c), fabs(m->b) + fabs(m->d));
    struct rect view = rect_intersect(style->clip, (struct rect){0, 0, canvas->width, canvas->height});
    struct setting setting = {canvas,
                              layout,
                              corner,
                              style,
                              budget,
                              work,
                              .upright = m->b == 0 && m->c == 0 && m->a == m->d && m->a > 0,
                              .view =
                                  rect_grow(view, 1 + (stroked ? style->width * STROKE_REACH * stretch : 0)),
                              .em = layout->size * stretch};

    canvas_pin(canvas, true);
    int error = draw_plain_glyphs(&setting, stroked);
    if (!error)
        error = draw_colored_glyphs(&setting);
    canvas_pin(canvas, false);
    return error;
}
