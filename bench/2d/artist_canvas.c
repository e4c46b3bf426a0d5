#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "draw/gradient.h"
#include "draw/sampler.h"
#include "renderer.h"
#include "server/lettering_glyphs.h"
#include "workload.h"

struct local {
    struct artist artist;
    const struct workload *workload;
    enum isa isa;
    struct pool *pool;
    struct budget budget;
    struct image *image;
    struct sheet *background, *sheet;
    struct fonts *fonts;
    struct text_layout *layouts; /* one for each item of text */
};

static void trace_polygon(const void *data, struct pen *pen)
{
    const double *points = data;
    pen_move(pen, (struct point){points[0], points[1]});
    for (size_t i = 1; i < POLYGON_CORNERS; i++)
        pen_line(pen, (struct point){points[2 * i], points[2 * i + 1]});
    pen_close(pen);
}

static struct point point_of(struct path_point point)
{
    return (struct point){point.x, point.y};
}

static void trace_segments(const void *data, struct pen *pen)
{
    const struct item *item = data;
    for (size_t i = 0; i < item->segment_count; i++) {
        const struct path_segment *s = &item->segments[i];
        if (s->step == PATH_MOVE)
            pen_move(pen, point_of(s->to));
        else if (s->step == PATH_LINE)
            pen_line(pen, point_of(s->to));
        else if (s->step == PATH_CUBIC)
            pen_cubic(pen, point_of(s->control[0]), point_of(s->control[1]), point_of(s->to));
        else
            pen_close(pen);
    }
}

static int draw_path(struct canvas *canvas, const struct workload *workload, const struct item *item,
                     struct style *style)
{
    style->stroke = paint_of_color(color_premultiply(item->colors[1]));
    style->width = item->stroke_width;
    style->transform =
        (struct matrix){workload->scale, 0, 0, workload->scale, workload->shift[0], workload->shift[1]};
    return canvas_path(canvas, (struct path){trace_segments, item}, style);
}

static int draw_gradient(struct canvas *canvas, const struct item *item, struct rect square,
                         struct style *style)
{
    struct stop stops[2] = {{0}, {1}};
    for (int i = 0; i < 2; i++)
        memcpy(stops[i].rgba, item->colors[i], sizeof stops[i].rgba);
    double size = square.x1 - square.x0;
    struct gradient gradient = {GRADIENT_LINEAR, {item->x, item->y}, {size, size}, stops, 2};
    int error = gradient_paint(canvas, &gradient, &style->transform, &style->fill);
    return error ? error : canvas_rect(canvas, square, 0, style);
}

static int draw_image(struct local *local, struct canvas *canvas, const struct item *item,
                      struct style *style, struct work *work)
{
    double size = local->workload->size, scale = size / local->workload->image_side;
    struct rect square = {item->x, item->y, item->x + size, item->y + size};
    if (local->workload->row == ROW_ROTATED) {
        double cosine = cos(item->angle), sine = sin(item->angle);
        style->transform =
            (struct matrix){cosine, sine, -sine, cosine, item->x + size / 2, item->y + size / 2};
        square = (struct rect){-size / 2, -size / 2, size / 2, size / 2};
    }
    struct matrix place = {scale, 0, 0, scale, square.x0, square.y0};
    struct sampling sampling = {matrix_multiply(&style->transform, &place)};
    int error = sampler_paint(canvas, local->image, sampling, work, &style->fill);
    return error ? error : canvas_rect(canvas, square, 0, style);
}

static int draw_text(struct local *local, struct canvas *canvas, const struct item *item,
                     const struct style *style, struct work *work)
{
    const struct text_layout *layout = &local->layouts[item - local->workload->items];
    return lettering_paint(canvas, layout, (struct point){item->x, item->y - layout->baseline}, style,
                           &local->budget, work);
}

static int lay_out(struct local *local, const struct item *item, struct text_layout *layout,
                   struct work *work)
{
    struct text_style style = {.family = TEXT_FONT,
                               .size = local->workload->size,
                               .weight = 400,
                               .spacing = 1,
                               .width = local->workload->row == ROW_PAGE ? COLUMN_WIDTH : INFINITY,
                               .height = INFINITY};
    return text_layout_init(layout, local->fonts, item->text, &style, &local->budget, work);
}

static int draw_column(struct local *local, struct canvas *canvas, const struct item *item,
                       const struct style *style, struct work *work)
{
    struct text_layout layout;
    int error = lay_out(local, item, &layout, work);
    if (error)
        return error;
    error = lettering_paint(canvas, &layout, (struct point){item->x, item->y - layout.baseline}, style,
                            &local->budget, work);
    text_layout_finish(&layout);
    return error;
}

static int draw_item(struct local *local, struct canvas *canvas, const struct item *item, struct style *style,
                     struct work *work)
{
    double size = local->workload->size;
    const double *points = item->points;
    struct rect square = {item->x, item->y, item->x + size, item->y + size};
    style->fill = paint_of_color(color_premultiply(item->colors[0]));
    if (workload_is_panel(local->workload, item))
        return canvas_rect(canvas, (struct rect){0, 0, PANEL_WIDTH, SCREEN_HEIGHT}, 0, style);
    switch (local->workload->row) {
    case ROW_OPAQUE:
    case ROW_RECT:
        return canvas_rect(canvas, square, 0, style);
    case ROW_CIRCLE:
    case ROW_HIDDEN:
        return canvas_circle(canvas, (struct point){item->x + size / 2, item->y + size / 2}, size / 2, style);
    case ROW_ROUNDED:
        return canvas_rect(canvas, square, size / 4, style);
    case ROW_LINE:
        style->stroke = style->fill;
        return canvas_line(canvas, (struct point){points[0], points[1]}, (struct point){points[2], points[3]},
                           style);
    case ROW_POLYGON:
        return canvas_path(canvas, (struct path){trace_polygon, points}, style);
    case ROW_GRADIENT:
        return draw_gradient(canvas, item, square, style);
    case ROW_TEXT:
        return draw_text(local, canvas, item, style, work);
    case ROW_PAGE:
        return draw_column(local, canvas, item, style, work);
    case ROW_TIGER:
        return draw_path(canvas, local->workload, item, style);
    default:
        return draw_image(local, canvas, item, style, work);
    }
}

static int render(void *data, struct work *work)
{
    struct local *local = data;
    struct canvas canvas;
    canvas_init(&canvas, SCREEN_WIDTH, SCREEN_HEIGHT, local->background, local->isa, &local->budget, work);
    /* As the daemon does; but the rows that measure filling must paint every shape. */
    canvas_skip_hidden(&canvas, local->workload->row >= ROW_HIDDEN);
    struct style style = STYLE_DEFAULT;
    style.width = LINE_WIDTH;
    style.even_odd = local->workload->row == ROW_POLYGON;
    int error = 0;
    for (int i = 0; i < local->workload->count && !error; i++)
        error = draw_item(local, &canvas, &local->workload->items[i], &style, work);
    int finished = canvas_finish(&canvas, &local->sheet);
    return error ? error : finished;
}

static int paint_background(void *data, struct work *work)
{
    struct local *local = data;
    struct canvas canvas;
    canvas_init(&canvas, SCREEN_WIDTH, SCREEN_HEIGHT, NULL, local->isa, &local->budget, work);
    struct style style = STYLE_DEFAULT;
    style.fill.color = 0xff000000 | BACKGROUND;
    canvas_rect(&canvas, (struct rect){0, 0, SCREEN_WIDTH, SCREEN_HEIGHT}, 0, &style);
    return canvas_finish(&canvas, &local->background);
}

static int shape_runs(void *data, struct work *work)
{
    struct local *local = data;
    const struct workload *workload = local->workload;
    local->layouts = allocate((size_t)workload->count, sizeof *local->layouts);
    int error = 0;
    for (int i = 0; i < workload->count && !error; i++)
        error = lay_out(local, &workload->items[i], &local->layouts[i], work);
    return error;
}

static void run(struct local *local, int (*job)(void *data, struct work *work))
{
    int error = pool_run(local->pool, job, local);
    if (error)
        errx(1, "canvas: %s", strerror(-error));
}

static void local_draw(struct artist *artist)
{
    run(container_of(artist, struct local, artist), render);
}

static void local_clear(struct artist *artist)
{
    struct local *local = container_of(artist, struct local, artist);
    sheet_unref(local->sheet);
    local->sheet = NULL;
}

static uint32_t *local_read(struct artist *artist)
{
    struct local *local = container_of(artist, struct local, artist);
    uint32_t *pixels = allocate(SCREEN_PIXELS, sizeof *pixels);
    for (int y = 0; y < SCREEN_HEIGHT; y++)
        for (int x = 0; x < SCREEN_WIDTH; x++)
            pixels[y * SCREEN_WIDTH + x] = sheet_pixel(local->sheet, x, y);
    return pixels;
}

static void local_destroy(struct artist *artist)
{
    struct local *local = container_of(artist, struct local, artist);
    sheet_unref(local->sheet);
    sheet_unref(local->background);
    image_unref(local->image);
    for (int i = 0; local->layouts && i < local->workload->count; i++)
        text_layout_finish(&local->layouts[i]);
    free(local->layouts);
    fonts_destroy(local->fonts);
    if (local->budget.used)
        errx(1, "%zu bytes were never freed", (size_t)local->budget.used);
    pool_destroy(local->pool);
    free(local);
}

struct artist *artist_canvas(const struct workload *workload, enum isa isa)
{
    struct local *local = allocate(1, sizeof *local);
    *local = (struct local){
        {local_clear, local_draw, local_read, local_destroy}, workload, isa, pool_create(NULL, 1)};
    local->fonts = fonts_create(NULL, NULL);
    if (!local->pool || !local->fonts)
        errx(1, "out of memory");
    budget_init(&local->budget, NULL, SIZE_MAX);
    if (workload->image_side)
        local->image =
            pictures_image(workload->pixels, workload->image_side, workload->image_side, &local->budget);
    run(local, paint_background);
    if (workload->row == ROW_TEXT)
        run(local, shape_runs);
    return &local->artist;
}
