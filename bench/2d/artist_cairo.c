#include <err.h>
#include <math.h>
#include <pango/pangocairo.h>
#include <stdlib.h>
#include <string.h>

#include "shapes.h"
#include "workload.h"

struct peer {
    struct artist artist;
    const struct workload *workload;
    cairo_surface_t *surface, *image;
    cairo_t *cairo;
    PangoLayout *layout;
    /* Text that is shaped beforehand, or NULL. */
    cairo_glyph_t (*runs)[TEXT_GLYPHS];
};

static void trace_rounded(cairo_t *cairo, const struct item *item, double size)
{
    double radius = size / 4, near = radius, far = size - radius;
    cairo_arc(cairo, item->x + far, item->y + far, radius, 0, M_PI_2);
    cairo_arc(cairo, item->x + near, item->y + far, radius, M_PI_2, M_PI);
    cairo_arc(cairo, item->x + near, item->y + near, radius, M_PI, 3 * M_PI_2);
    cairo_arc(cairo, item->x + far, item->y + near, radius, 3 * M_PI_2, 2 * M_PI);
}

static void trace_points(cairo_t *cairo, const double *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cairo_line_to(cairo, points[2 * i], points[2 * i + 1]);
}

static void draw_gradient(cairo_t *cairo, const struct item *item, double size)
{
    cairo_pattern_t *gradient = cairo_pattern_create_linear(item->x, item->y, item->x + size, item->y + size);
    for (int i = 0; i < 2; i++)
        cairo_pattern_add_color_stop_rgb(gradient, i, item->colors[i][0], item->colors[i][1],
                                         item->colors[i][2]);
    cairo_set_source(cairo, gradient);
    cairo_pattern_destroy(gradient);
    cairo_rectangle(cairo, item->x, item->y, size, size);
    cairo_fill(cairo);
}

static void draw_image(const struct peer *peer, const struct item *item)
{
    cairo_t *cairo = peer->cairo;
    double size = peer->workload->size, side = peer->workload->image_side;
    if (peer->workload->row == ROW_IMAGE) {
        cairo_set_source_surface(cairo, peer->image, item->x, item->y);
        cairo_rectangle(cairo, item->x, item->y, size, size);
        cairo_fill(cairo);
        return;
    }
    cairo_translate(cairo, item->x + size / 2, item->y + size / 2);
    if (peer->workload->row == ROW_ROTATED)
        cairo_rotate(cairo, item->angle);
    else
        cairo_scale(cairo, size / side, size / side);
    cairo_set_source_surface(cairo, peer->image, -side / 2, -side / 2);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_BILINEAR);
    cairo_pattern_set_extend(cairo_get_source(cairo), CAIRO_EXTEND_PAD);
    cairo_rectangle(cairo, -side / 2, -side / 2, side, side);
    cairo_fill(cairo);
    cairo_identity_matrix(cairo);
}

static void draw_path(const struct peer *peer, const struct item *item)
{
    cairo_t *cairo = peer->cairo;
    for (size_t i = 0; i < item->segment_count; i++) {
        const struct path_segment *s = &item->segments[i];
        if (s->step == PATH_MOVE)
            cairo_move_to(cairo, s->to.x, s->to.y);
        else if (s->step == PATH_LINE)
            cairo_line_to(cairo, s->to.x, s->to.y);
        else if (s->step == PATH_CUBIC)
            cairo_curve_to(cairo, s->control[0].x, s->control[0].y, s->control[1].x, s->control[1].y, s->to.x,
                           s->to.y);
        else
            cairo_close_path(cairo);
    }
    cairo_set_line_width(cairo, item->stroke_width);
    for (int i = 0; i < 2; i++) {
        if (item->colors[i][3] == 0)
            continue;
        cairo_set_source_rgb(cairo, item->colors[i][0], item->colors[i][1], item->colors[i][2]);
        (i ? cairo_stroke_preserve : cairo_fill_preserve)(cairo);
    }
    cairo_new_path(cairo);
}

static PangoLayoutLine *lay_out(const struct peer *peer, const struct item *item)
{
    pango_layout_set_text(peer->layout, item->text, -1);
    return pango_layout_get_line_readonly(peer->layout, 0);
}

/* Lays the text out, and gives the y of its top. */
static double place_text(const struct peer *peer, const struct item *item)
{
    pango_layout_set_text(peer->layout, item->text, -1);
    return item->y - pango_units_to_double(pango_layout_get_baseline(peer->layout));
}

static void draw_text(const struct peer *peer, const struct item *item)
{
    if (peer->workload->row == ROW_PAGE) {
        cairo_move_to(peer->cairo, item->x, place_text(peer, item));
        pango_cairo_show_layout(peer->cairo, peer->layout);
    } else if (peer->runs) {
        cairo_show_glyphs(peer->cairo, peer->runs[item - peer->workload->items], TEXT_GLYPHS);
    } else {
        cairo_move_to(peer->cairo, item->x, item->y);
        pango_cairo_show_layout_line(peer->cairo, lay_out(peer, item));
    }
}

static void draw_colored(const struct peer *peer, const struct item *item)
{
    cairo_t *cairo = peer->cairo;
    double size = peer->workload->size;
    const float *color = item->colors[0];
    cairo_set_source_rgba(cairo, color[0], color[1], color[2], color[3]);
    switch (peer->workload->row) {
    case ROW_TEXT:
    case ROW_PAGE:
        draw_text(peer, item);
        return;
    case ROW_LINE:
        trace_points(cairo, item->points, 2);
        cairo_stroke(cairo);
        return;
    case ROW_CIRCLE:
    case ROW_HIDDEN:
        if (workload_is_panel(peer->workload, item))
            cairo_rectangle(cairo, 0, 0, PANEL_WIDTH, SCREEN_HEIGHT);
        else
            cairo_arc(cairo, item->x + size / 2, item->y + size / 2, size / 2, 0, 2 * M_PI);
        break;
    case ROW_ROUNDED:
        trace_rounded(cairo, item, size);
        break;
    case ROW_POLYGON:
        trace_points(cairo, item->points, POLYGON_CORNERS);
        break;
    default:
        cairo_rectangle(cairo, item->x, item->y, size, size);
    }
    cairo_fill(cairo);
}

static void peer_draw(struct artist *artist)
{
    struct peer *peer = container_of(artist, struct peer, artist);
    const struct workload *workload = peer->workload;
    for (int i = 0; i < workload->count; i++) {
        if (workload->row == ROW_GRADIENT)
            draw_gradient(peer->cairo, &workload->items[i], workload->size);
        else if (workload->row >= ROW_IMAGE && workload->row <= ROW_ROTATED)
            draw_image(peer, &workload->items[i]);
        else if (workload->row == ROW_TIGER)
            draw_path(peer, &workload->items[i]);
        else
            draw_colored(peer, &workload->items[i]);
    }
    cairo_surface_flush(peer->surface);
    if (cairo_status(peer->cairo))
        errx(1, "cairo: %s", cairo_status_to_string(cairo_status(peer->cairo)));
}

static void peer_clear(struct artist *artist)
{
    cairo_t *cairo = container_of(artist, struct peer, artist)->cairo;
    cairo_set_source_rgb(cairo, (BACKGROUND >> 16) / 255.0, (BACKGROUND >> 8 & 255) / 255.0,
                         (BACKGROUND & 255) / 255.0);
    cairo_paint(cairo);
}

/* cairo 1.16 moves each glyph to a whole pixel and rasterd only each baseline, so text is compared with
 * outlines. */
static void outline_text(struct peer *peer)
{
    peer_clear(&peer->artist);
    for (int i = 0; i < peer->workload->count; i++) {
        const struct item *item = &peer->workload->items[i];
        cairo_set_source_rgb(peer->cairo, item->colors[0][0], item->colors[0][1], item->colors[0][2]);
        double top = place_text(peer, item);
        PangoLayoutIter *line = pango_layout_get_iter(peer->layout);
        do {
            double baseline = top + pango_units_to_double(pango_layout_iter_get_baseline(line));
            cairo_move_to(peer->cairo, item->x, round(baseline));
            pango_cairo_layout_line_path(peer->cairo, pango_layout_iter_get_line_readonly(line));
            cairo_fill(peer->cairo);
        } while (pango_layout_iter_next_line(line));
        pango_layout_iter_free(line);
    }
    cairo_surface_flush(peer->surface);
}

static uint32_t *peer_read(struct artist *artist)
{
    struct peer *peer = container_of(artist, struct peer, artist);
    if (peer->layout)
        outline_text(peer);
    uint32_t *pixels = allocate(SCREEN_PIXELS, sizeof *pixels);
    return memcpy(pixels, cairo_image_surface_get_data(peer->surface), SCREEN_PIXELS * sizeof *pixels);
}

static void peer_destroy(struct artist *artist)
{
    struct peer *peer = container_of(artist, struct peer, artist);
    g_clear_object(&peer->layout);
    cairo_destroy(peer->cairo);
    cairo_surface_destroy(peer->surface);
    cairo_surface_destroy(peer->image);
    free(peer->runs);
    free(peer);
}

static void choose_font(struct peer *peer)
{
    peer->layout = pango_cairo_create_layout(peer->cairo);
    PangoFontDescription *font = pango_font_description_from_string(TEXT_FONT);
    pango_font_description_set_absolute_size(font, peer->workload->size * PANGO_SCALE);
    pango_layout_set_font_description(peer->layout, font);
    pango_font_description_free(font);

    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_context_set_round_glyph_positions(pango_layout_get_context(peer->layout), FALSE);
    pango_cairo_context_set_font_options(pango_layout_get_context(peer->layout), options);
    cairo_font_options_destroy(options);
}

static void shape_runs(struct peer *peer)
{
    peer->runs = allocate((size_t)peer->workload->count, sizeof *peer->runs);
    for (int i = 0; i < peer->workload->count; i++) {
        const struct item *item = &peer->workload->items[i];
        const PangoGlyphItem *run = lay_out(peer, item)->runs->data;
        if (run->glyphs->num_glyphs != TEXT_GLYPHS)
            errx(1, "'%s' has %d glyphs; is " TEXT_FONT " installed?", item->text, run->glyphs->num_glyphs);
        cairo_set_scaled_font(peer->cairo,
                              pango_cairo_font_get_scaled_font(PANGO_CAIRO_FONT(run->item->analysis.font)));
        double x = item->x;
        for (int k = 0; k < TEXT_GLYPHS; k++) {
            peer->runs[i][k] = (cairo_glyph_t){run->glyphs->glyphs[k].glyph, x, item->y};
            x += (double)run->glyphs->glyphs[k].geometry.width / PANGO_SCALE;
        }
    }
}

struct artist *artist_cairo(const struct workload *workload, bool layout)
{
    struct peer *peer = allocate(1, sizeof *peer);
    int side = workload->image_side;
    *peer = (struct peer){{peer_clear, peer_draw, peer_read, peer_destroy},
                          workload,
                          cairo_image_surface_create(CAIRO_FORMAT_ARGB32, SCREEN_WIDTH, SCREEN_HEIGHT),
                          cairo_image_surface_create_for_data((uint8_t *)workload->pixels,
                                                              CAIRO_FORMAT_ARGB32, side, side, 4 * side)};
    peer->cairo = cairo_create(peer->surface);
    cairo_set_line_width(peer->cairo, LINE_WIDTH);
    if (workload->row == ROW_POLYGON)
        cairo_set_fill_rule(peer->cairo, CAIRO_FILL_RULE_EVEN_ODD);
    if (workload->row == ROW_TIGER) {
        cairo_translate(peer->cairo, workload->shift[0], workload->shift[1]);
        cairo_scale(peer->cairo, workload->scale, workload->scale);
        cairo_set_miter_limit(peer->cairo, 4);
    }
    if (workload->row == ROW_TEXT || workload->row == ROW_PAGE)
        choose_font(peer);
    if (workload->row == ROW_PAGE)
        pango_layout_set_width(peer->layout, COLUMN_WIDTH * PANGO_SCALE);
    if (workload->row == ROW_TEXT && !layout)
        shape_runs(peer);
    return &peer->artist;
}
