/* A canvas keeps its first error and then does nothing, so only the last call's result is looked at. */
#include "server/testcard.h"

#include <stdio.h>
#include <string.h>

#define BLACK 0x000000
#define WHITE 0xffffff
#define GROUND 0x242424
#define GRID 0x404040
#define MARK 0xa0a0a0

/* In a glyph's units. */
enum { GLYPH_WIDTH = 4, GLYPH_HEIGHT = 6, GLYPH_ADVANCE = 6 };

/* Strokes as SVG's M, L and Q, with one digit for each coordinate. */
static const char glyph_names[] = "0123456789xRGB";
static const char *const glyph_strokes[] = {
    "M02Q0020Q4042L44Q4626Q0604L02",
    "M11L20L26M16L36",
    "M01Q0020Q4042Q4324Q0506L46",
    "M00L40L22Q4244Q4626Q0605",
    "M20L04L44M32L36",
    "M40L00L02L22Q4244Q4626L06",
    "M30Q0004Q0626Q4644Q4222Q0204",
    "M00L40L16",
    "M23Q0301Q0020Q4041Q4323Q0305Q0626Q4645Q4323",
    "M16Q4642Q4020Q0002Q0424Q4442",
    "M12L35M32L15",
    "M06L00L20Q4041Q4323L03M23L46",
    "M41Q4020Q0002L04Q0626Q4644L43L23",
    "M03L23Q4341Q4020L00L06L26Q4645Q4323",
};

struct glyph {
    const char *strokes;
    struct point origin;
    double unit;
};

struct polygon {
    const struct point *corners;
    size_t count;
};

struct grating {
    struct box box;
    bool columns, rows;
};

static struct style filled(uint32_t rgb)
{
    struct style style = STYLE_DEFAULT;
    style.fill.color = 0xff000000 | rgb;
    return style;
}

static struct style stroked(uint32_t rgb, double width)
{
    struct style style = STYLE_DEFAULT;
    style.stroke.color = 0xff000000 | rgb;
    style.width = width;
    return style;
}

static struct box inset(struct box box, int x, int y)
{
    return (struct box){box.x0 + x, box.y0 + y, box.x1 - x, box.y1 - y};
}

/* The columns, or rows, from `first` up to `end` of a box that is cut into `count`. */
static struct box columns(struct box box, int first, int end, int count)
{
    int width = box_width(box);
    return (struct box){box.x0 + width * first / count, box.y0, box.x0 + width * end / count, box.y1};
}

static struct box rows(struct box box, int first, int end, int count)
{
    int height = box_height(box);
    return (struct box){box.x0, box.y0 + height * first / count, box.x1, box.y0 + height * end / count};
}

static struct point center_of(struct box box)
{
    return (struct point){(box.x0 + box.x1) / 2.0, (box.y0 + box.y1) / 2.0};
}

static int fill(struct canvas *canvas, struct box box, uint32_t rgb)
{
    struct style style = filled(rgb);
    return canvas_rect(canvas, (struct rect){box.x0, box.y0, box.x1, box.y1}, 0, &style);
}

/* The outermost pixels of the box. */
static int frame(struct canvas *canvas, struct box box, uint32_t rgb)
{
    fill(canvas, (struct box){box.x0, box.y0, box.x1, box.y0 + 1}, rgb);
    fill(canvas, (struct box){box.x0, box.y1 - 1, box.x1, box.y1}, rgb);
    fill(canvas, (struct box){box.x0, box.y0, box.x0 + 1, box.y1}, rgb);
    return fill(canvas, (struct box){box.x1 - 1, box.y0, box.x1, box.y1}, rgb);
}

static void trace_polygon(const void *data, struct pen *pen)
{
    const struct polygon *polygon = data;
    pen_move(pen, polygon->corners[0]);
    for (size_t i = 1; i < polygon->count; i++)
        pen_line(pen, polygon->corners[i]);
    pen_close(pen);
}

static void fill_polygon(struct canvas *canvas, const struct point *corners, size_t count, uint32_t rgb)
{
    struct style style = filled(rgb);
    canvas_path(canvas, (struct path){trace_polygon, &(struct polygon){corners, count}}, &style);
}

static struct point glyph_point(const struct glyph *glyph, const char *digits)
{
    struct point units = {digits[0] - '0', digits[1] - '0'};
    return point_add(glyph->origin, point_scale(units, glyph->unit));
}

static const char *next_step(const char *step)
{
    return step + (*step == 'Q' ? 5 : 3);
}

static void trace_glyph(const void *data, struct pen *pen)
{
    const struct glyph *glyph = data;
    for (const char *step = glyph->strokes; *step; step = next_step(step)) {
        struct point first = glyph_point(glyph, step + 1);
        if (*step == 'M')
            pen_move(pen, first);
        else if (*step == 'L')
            pen_line(pen, first);
        else
            pen_quadratic(pen, first, glyph_point(glyph, step + 3));
    }
}

static void draw_glyph(struct canvas *canvas, const struct glyph *glyph, uint32_t rgb)
{
    struct style line = stroked(rgb, glyph->unit), cap = filled(rgb);
    /* Sharp joins would stick out above and below the line of text. */
    line.clip = rect_grow((struct rect){glyph->origin.x, glyph->origin.y, glyph_point(glyph, "46").x,
                                        glyph_point(glyph, "46").y},
                          glyph->unit / 2);
    canvas_path(canvas, (struct path){trace_glyph, glyph}, &line);
    for (const char *step = glyph->strokes; *step; step = next_step(step))
        canvas_circle(canvas, glyph_point(glyph, next_step(step) - 2), glyph->unit / 2, &cap);
}

/* A unit is the width of the strokes. They lie on whole pixels, to stay legible on small panels. */
static void draw_label(struct canvas *canvas, const char *text, struct point center, int unit, uint32_t rgb)
{
    double width = (double)(strlen(text) - 1) * GLYPH_ADVANCE + GLYPH_WIDTH + 1;
    struct glyph glyph = {.origin = {round(center.x - width * unit / 2) + unit / 2.0,
                                     round(center.y - (GLYPH_HEIGHT + 1) * unit / 2.0) + unit / 2.0},
                          .unit = unit};
    for (; *text; text++) {
        glyph.strokes = glyph_strokes[strchr(glyph_names, *text) - glyph_names];
        draw_glyph(canvas, &glyph, rgb);
        glyph.origin.x += GLYPH_ADVANCE * unit;
    }
}

static void draw_grid(struct canvas *canvas, struct box screen, int pitch)
{
    fill(canvas, screen, GROUND);
    for (int x = screen.x1 / 2 % pitch; x < screen.x1; x += pitch)
        fill(canvas, (struct box){x, 0, x + 1, screen.y1}, GRID);
    for (int y = screen.y1 / 2 % pitch; y < screen.y1; y += pitch)
        fill(canvas, (struct box){0, y, screen.x1, y + 1}, GRID);
}

/* Frames at 2.5% and 5%, and in the middle of each side a wedge from the inner one to the very edge. */
static void draw_overscan(struct canvas *canvas, struct box screen)
{
    struct box safe = inset(screen, screen.x1 / 20, screen.y1 / 20);
    frame(canvas, safe, MARK);
    if (min_int(safe.x0, safe.y0) >= 8)
        frame(canvas, inset(screen, screen.x1 / 40, screen.y1 / 40), MARK);

    struct point middle = center_of(screen);
    double half = max_int(2, min_int(safe.x0, safe.y0) / 2);
    const struct point wedges[][3] = {
        {{middle.x, 0}, {middle.x - half, safe.y0 + 1}, {middle.x + half, safe.y0 + 1}},
        {{middle.x, screen.y1}, {middle.x - half, safe.y1 - 1}, {middle.x + half, safe.y1 - 1}},
        {{0, middle.y}, {safe.x0 + 1, middle.y - half}, {safe.x0 + 1, middle.y + half}},
        {{screen.x1, middle.y}, {safe.x1 - 1, middle.y - half}, {safe.x1 - 1, middle.y + half}},
    };
    for (size_t i = 0; i < 4; i++)
        fill_polygon(canvas, wedges[i], 3, WHITE);
}

/* Numbered in reading order, and only the first is light. */
static void draw_corners(struct canvas *canvas, struct box safe, int unit)
{
    int side = 9 * unit + 2 * (unit / 2);
    for (int i = 0; i < 4; i++) {
        int x = i % 2 ? safe.x1 - side : safe.x0, y = i / 2 ? safe.y1 - side : safe.y0;
        struct box tile = {x, y, x + side, y + side};
        fill(canvas, tile, i ? BLACK : WHITE);
        if (i && unit > 1)
            frame(canvas, tile, MARK);
        draw_label(canvas, (char[]){(char)('1' + i), 0}, center_of(tile), unit, i ? WHITE : BLACK);
    }
}

static void draw_dial(struct canvas *canvas, struct point center, double radius)
{
    struct style rim = filled(WHITE), face = filled(BLACK);
    canvas_circle(canvas, center, radius, &rim);
    canvas_circle(canvas, center, radius - max_double(1, round(radius / 50)), &face);

    char size[32];
    int length = snprintf(size, sizeof size, "%dx%d", canvas->width, canvas->height);
    int unit = (int)(radius * 1.2 / (length * GLYPH_ADVANCE));
    if (unit)
        draw_label(canvas, size, (struct point){center.x, center.y + radius * 0.54}, unit, WHITE);

    double foot = unit ? 0.28 : 0.66;
    struct point arrow[] = {{0, -0.8},     {0.46, -0.2},  {0.16, -0.2}, {0.16, foot},
                            {-0.16, foot}, {-0.16, -0.2}, {-0.46, -0.2}};
    size_t count = sizeof arrow / sizeof *arrow;
    for (size_t i = 0; i < count; i++)
        arrow[i] = point_add(center, point_scale(arrow[i], radius));
    fill_polygon(canvas, arrow, count, WHITE);
}

/* Under each primary lies its complement. */
static void draw_bars(struct canvas *canvas, struct box panel)
{
    struct box bars = rows(panel, 0, 3, 4), complements = rows(panel, 3, 4, 4);
    int unit = max_int(1, min_int(box_width(bars) / 27, box_height(bars) / 12));
    for (int i = 0; i < 3; i++) {
        uint32_t primary = 0xff0000U >> 8 * i;
        struct box bar = columns(bars, i, i + 1, 3);
        fill(canvas, bar, primary);
        fill(canvas, columns(complements, i, i + 1, 3), WHITE ^ primary);
        draw_label(canvas, (char[]){"RGB"[i], 0}, center_of(bar), unit, i == 1 ? BLACK : WHITE);
    }
}

static void draw_ramp(struct canvas *canvas, struct box box, uint32_t channels, int steps)
{
    steps = max_int(2, min_int(steps, box_width(box)));
    for (int i = 0; i < steps; i++) {
        uint32_t level = (uint32_t)(255 * i / (steps - 1));
        fill(canvas, columns(box, i, i + 1, steps), level * 0x010101 & channels);
    }
}

static void trace_box(struct pen *pen, struct box box)
{
    const struct point corners[] = {{box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}};
    trace_polygon(&(struct polygon){corners, 4}, pen);
}

/* By the even-odd rule, columns and rows together make a chequerboard. */
static void trace_grating(const void *data, struct pen *pen)
{
    const struct grating *grating = data;
    struct box box = grating->box;
    for (int x = box.x0; grating->columns && x < box.x1; x += 2)
        trace_box(pen, (struct box){x, box.y0, x + 1, box.y1});
    for (int y = box.y0; grating->rows && y < box.y1; y += 2)
        trace_box(pen, (struct box){box.x0, y, box.x1, y + 1});
}

static void draw_ramps_and_gratings(struct canvas *canvas, struct box panel)
{
    const uint32_t channels[] = {WHITE, WHITE, 0xff0000, 0x00ff00, 0x0000ff};
    for (int i = 0; i < 5; i++)
        draw_ramp(canvas, rows(panel, i, i + 1, 8), channels[i], i ? 256 : 11);

    struct style style = filled(WHITE);
    style.even_odd = true;
    for (int i = 0; i < 3; i++) {
        struct grating grating = {columns(rows(panel, 5, 8, 8), i, i + 1, 3), i != 2, i != 0};
        fill(canvas, grating.box, BLACK);
        canvas_path(canvas, (struct path){trace_grating, &grating}, &style);
    }
}

/* A dial in the middle, and a panel on either side of it along the screen's length. */
static void draw_instruments(struct canvas *canvas, struct box screen)
{
    bool wide = screen.x1 >= screen.y1;
    int length = max_int(screen.x1, screen.y1), breadth = min_int(screen.x1, screen.y1);
    int radius = min_int(breadth * 36 / 100, length * 17 / 100), gap = max_int(2, length / 48);
    int start = length / 20 + gap, end = length / 2 - radius - gap;
    int margin = max_int(breadth * 22 / 100, breadth / 2 - (end - start) * 7 / 10);
    struct box first = wide ? (struct box){start, margin, end, breadth - margin}
                            : (struct box){margin, start, breadth - margin, end};
    int shift = length - start - end;
    struct box second = box_move(first, wide ? shift : 0, wide ? 0 : shift);

    if (radius > 1)
        draw_dial(canvas, center_of(screen), radius);
    if (box_empty(first))
        return;
    draw_bars(canvas, first);
    draw_ramps_and_gratings(canvas, second);
    frame(canvas, inset(first, -1, -1), MARK);
    frame(canvas, inset(second, -1, -1), MARK);
}

int testcard_draw(struct canvas *canvas)
{
    struct box screen = {0, 0, canvas->width, canvas->height};
    int breadth = min_int(screen.x1, screen.y1);
    draw_grid(canvas, screen, max_int(8, breadth / 20));
    frame(canvas, inset(screen, 1, 1), BLACK);
    draw_overscan(canvas, screen);
    draw_instruments(canvas, screen);
    draw_corners(canvas, inset(screen, screen.x1 / 20, screen.y1 / 20), max_int(1, breadth / 110));
    return frame(canvas, screen, WHITE);
}
