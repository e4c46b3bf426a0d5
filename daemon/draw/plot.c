#include "draw/plot.h"

#include <stdlib.h>
#include <string.h>

#include "base/zeroing.h"

/* Lines that reach further are shortened, so that their products fit 64 bits. */
#define LINE_REACH 1.05e9
/* The same for the decisions of the midpoint ellipse. */
#define STEPPED_MAX_RADIUS 16384
/* Shorter chords would only repeat pixels, and clot the curve. */
#define CHORD_TOLERANCE 0.2

/* Written by the recording thread before it is used. */
struct plot {
    struct stencil stencil;
    int first_column, columns; /* of tiles */
    uint64_t words[];          /* for each row of the bounds, one for each tile */
};

struct pixel {
    int64_t x, y;
};

static void cover(const struct stencil *stencil, int column, int row, struct mask *mask)
{
    const struct plot *plot = (const struct plot *)stencil;
    struct box part = box_intersect(stencil->bounds, tile_box(column, row));
    int top = row * TILE_SIZE;
    mask_begin(mask, part.y0 - top, part.y1 - top);
    for (int y = part.y0; y < part.y1; y++) {
        uint64_t bits = plot->words[(y - stencil->bounds.y0) * plot->columns + column - plot->first_column];
        for (int run = 0; bits; run++, bits >>= RUN_LENGTH) {
            if ((uint8_t)bits == UINT8_MAX) {
                mask->full.rows[y - top] |= (uint8_t)(1 << run);
            } else if ((uint8_t)bits) {
                mask->partial.rows[y - top] |= (uint8_t)(1 << run);
                for (int i = 0; i < RUN_LENGTH; i++)
                    mask->levels[(y - top) * TILE_SIZE + run * RUN_LENGTH + i] = bits >> i & 1 ? 255 : 0;
            }
        }
    }
}

/* For the pixels from the one at the top left of `reach` to the one at its bottom right. */
static struct plot *plot_create(struct drawing *drawing, struct rect reach)
{
    struct rect pixels = {floor(reach.x0), floor(reach.y0), floor(reach.x1) + 1, floor(reach.y1) + 1};
    struct box bounds =
        fixed_box_pixels(box_intersect(fixed_box_from(pixels, drawing->canvas->outline.view), drawing->clip));
    if (box_empty(bounds))
        return NULL;
    struct box tiles = tile_span(bounds);
    size_t size = (size_t)box_width(tiles) * (size_t)box_height(bounds) * sizeof(uint64_t);
    struct plot *plot = canvas_keep(drawing->canvas, sizeof *plot + size, NULL, 0);
    if (!plot)
        return NULL;
    *plot = (struct plot){{bounds, cover}, tiles.x0, box_width(tiles)};
    int error = work_zero(drawing->canvas->outline.meter.work, plot->words, size);
    canvas_fail(drawing->canvas, error);
    return error ? NULL : plot;
}

/* Both ends are included, and may lie anywhere. */
static void plot_span(struct plot *plot, int64_t left, int64_t right, int64_t y)
{
    struct box bounds = plot->stencil.bounds;
    if (y < bounds.y0 || y >= bounds.y1 || right < bounds.x0 || left >= bounds.x1)
        return;
    int first = left < bounds.x0 ? bounds.x0 : (int)left,
        last = right >= bounds.x1 ? bounds.x1 - 1 : (int)right;
    uint64_t *row = plot->words + (y - bounds.y0) * plot->columns;
    for (int x = first; x <= last; x = (x | (TILE_SIZE - 1)) + 1) {
        uint64_t from_x = UINT64_MAX << x % TILE_SIZE;
        uint64_t to_last = UINT64_MAX >> max_int((x | (TILE_SIZE - 1)) - last, 0);
        row[x / TILE_SIZE - plot->first_column] |= from_x & to_last;
    }
}

static struct pixel pixel_at(struct point point)
{
    return (struct pixel){(int64_t)floor(point.x), (int64_t)floor(point.y)};
}

/* Lines. The path is traced twice: without a plot to find its reach, and then to draw. */

struct plotter {
    struct pen pen;
    const struct rhythm *rhythm;
    struct plot *plot;
    struct rect reach;
    double distance; /* along the subpath */
    const struct curve *curve;
};

static struct pixel transposed(struct pixel pixel)
{
    return (struct pixel){pixel.y, pixel.x};
}

/*
 * Steps from the end with the lower major coordinate, and stays on that end's side at a tie. It starts at
 * the first step within the bounds, with the error that the steps before would have left.
 */
static void bresenham(struct plotter *plotter, struct pixel from, struct pixel to, struct range distances)
{
    struct box bounds = plotter->plot->stencil.bounds;
    bool steep = llabs(to.y - from.y) > llabs(to.x - from.x);
    struct pixel a = steep ? transposed(from) : from, b = steep ? transposed(to) : to;
    bool reversed = b.x < a.x;
    struct pixel start = reversed ? b : a, end = reversed ? a : b;
    int64_t run = end.x - start.x, rise = llabs(end.y - start.y), sign = end.y < start.y ? -1 : 1;
    int64_t low = steep ? bounds.y0 : bounds.x0, high = (steep ? bounds.y1 : bounds.x1) - 1;
    int64_t first = low > start.x ? low - start.x : 0, last = high < end.x ? high - start.x : run;
    if (first > last || !outline_spend(plotter->pen.outline, 20 * (int)(last - first + 1)))
        return;

    int64_t scaled = run ? 2 * rise * first + run - 1 : 0;
    int64_t minor = run ? scaled / (2 * run) : 0, error = scaled - minor * 2 * run;
    double pace = run ? (distances.high - distances.low) / (double)run : 0;
    for (int64_t step = first; step <= last; step++) {
        struct pixel at = {start.x + step, start.y + sign * minor};
        at = steep ? transposed(at) : at;
        if (rhythm_is_on(plotter->rhythm,
                         distances.low + pace * ((double)(reversed ? run - step : step) + 1e-6)))
            plot_span(plotter->plot, at.x, at.x, at.y);
        error += 2 * rise;
        if (error >= 2 * run) {
            error -= 2 * run;
            minor++;
        }
    }
}

static struct point within_reach(struct point point)
{
    return (struct point){clamp_double(point.x, -LINE_REACH, LINE_REACH),
                          clamp_double(point.y, -LINE_REACH, LINE_REACH)};
}

static void plot_segment(struct plotter *plotter, struct point from, struct point to, double length)
{
    struct outline *outline = plotter->pen.outline;
    double distance = plotter->distance;
    plotter->distance += length;
    from = outline_place(outline, from);
    to = outline_place(outline, to);
    /* Its pixels lie within two of the line itself. */
    struct range shown = line_within(from, to, rect_grow(outline->view, 2));
    if (shown.low > shown.high)
        return;

    struct range kept = line_within(from, to, rect_grow((struct rect){0}, LINE_REACH));
    struct point start = within_reach(point_between(from, to, kept.low));
    struct point end = within_reach(kept.high < 1 ? point_between(from, to, kept.high) : to);
    if (plotter->plot) {
        bresenham(plotter, pixel_at(start), pixel_at(end),
                  (struct range){distance + length * clamp_double(kept.low, 0, 1),
                                 distance + length * clamp_double(kept.high, 0, 1)});
        return;
    }
    struct rect line = rect_between(start, end), reach = plotter->reach;
    plotter->reach = (struct rect){min_double(reach.x0, line.x0), min_double(reach.y0, line.y0),
                                   max_double(reach.x1, line.x1), max_double(reach.y1, line.y1)};
}

static void plot_line(struct pen *pen, struct point from, struct point to)
{
    plot_segment((struct plotter *)pen, from, to, point_distance(from, to));
}

static void plot_piece(void *data, const struct piece *piece)
{
    struct plotter *plotter = data;
    double length = 0;
    if (plotter->plot && plotter->rhythm->count)
        length =
            curve_length(plotter->curve, piece->start, piece->end, plotter->pen.outline->tolerance / 1000);
    if (piece->hidden)
        plotter->distance += length;
    else
        plot_segment(plotter, piece->from, piece->to, length);
}

static void plot_curve(struct pen *pen, const struct curve *curve)
{
    struct plotter *plotter = (struct plotter *)pen;
    plotter->curve = curve;
    outline_flatten(pen->outline, curve, 2 / CHORD_TOLERANCE * pen->outline->tolerance, plot_piece, plotter);
}

static void plot_end(struct pen *pen, bool closed)
{
    (void)closed;
    ((struct plotter *)pen)->distance = 0;
}

const struct stencil *plot_path(struct drawing *drawing, struct path path, const struct rhythm *rhythm)
{
    static const struct pen_kind plotting = {plot_line, plot_curve, plot_end};
    struct outline *outline = &drawing->canvas->outline;
    outline_begin(outline, drawing->transform, true);
    outline->tolerance *= CHORD_TOLERANCE / CURVE_TOLERANCE;

    struct plotter survey = {
        {&plotting, outline}, rhythm, .reach = {INFINITY, INFINITY, -INFINITY, -INFINITY}};
    path_trace(path, &survey.pen);
    struct plotter plotter = {{&plotting, outline}, rhythm, plot_create(drawing, survey.reach)};
    if (!plotter.plot)
        return NULL;
    path_trace(path, &plotter.pen);
    return &plotter.plot->stencil;
}

/* Circles and ellipses. */

struct mirror {
    struct plot *plot;
    struct pixel center;
    bool filled;
    struct outline *outline; /* for its meter */
};

static void plot_mirrored(const struct mirror *mirror, int64_t x, int64_t y)
{
    int64_t left = mirror->center.x - x, right = mirror->center.x + x;
    if (!outline_spend(mirror->outline, 20 + (mirror->filled ? 4 * mirror->plot->columns : 0)))
        return;
    for (int sign = -1; sign <= 1; sign += 2) {
        plot_span(mirror->plot, left, mirror->filled ? right : left, mirror->center.y + sign * y);
        plot_span(mirror->plot, right, right, mirror->center.y + sign * y);
    }
}

/* The decisions are four times the ellipse's equation at the midpoint, which makes them whole numbers. */
static void step_ellipse(const struct mirror *mirror, int64_t rx, int64_t ry)
{
    int64_t a = rx * rx, b = ry * ry, x = 0, y = ry;
    for (; b * x < a * y; x++) {
        plot_mirrored(mirror, x, y);
        if (4 * b * (x + 1) * (x + 1) + a * (2 * y - 1) * (2 * y - 1) >= 4 * a * b)
            y--;
    }
    for (; y >= 0; y--) {
        plot_mirrored(mirror, x, y);
        if (b * (2 * x + 1) * (2 * x + 1) + 4 * a * (y - 1) * (y - 1) <= 4 * a * b)
            x++;
    }
}

/* The pixel nearest to the outline at a distance `along` one axis, which is what the midpoint test picks. */
static int64_t nearest_across(int64_t along, int64_t radius_along, int64_t radius_across)
{
    int64_t square = (radius_along - along) * (radius_along + along);
    int64_t across = llround(sqrt((double)square) * ((double)radius_across / (double)radius_along));
    if (radius_along != radius_across)
        return across;
    /* A double can't hold the square of a large circle. */
    if (across > 0 && across * (across - 1) >= square)
        return across - 1;
    return across * (across + 1) < square ? across + 1 : across;
}

/* Looks only at the columns and rows within the bounds. Each has its pixels from the flat or steep part. */
static void solve_oval(const struct mirror *mirror, int64_t rx, int64_t ry)
{
    struct box bounds = mirror->plot->stencil.bounds;
    double ratio = (double)ry / (double)rx, square = ratio * ratio;
    for (int column = bounds.x0; column < bounds.x1; column++) {
        int64_t x = llabs(column - mirror->center.x), y = nearest_across(x, rx, ry);
        if (square * (double)(x - 1) < (double)y)
            plot_mirrored(mirror, x, y);
    }
    for (int row = bounds.y0; row < bounds.y1; row++) {
        int64_t y = llabs(row - mirror->center.y), x = nearest_across(y, ry, rx);
        if (mirror->filled || (double)(y - 1) < square * (double)x)
            plot_mirrored(mirror, x, y);
    }
}

const struct stencil *plot_oval(struct drawing *drawing, struct oval oval, bool filled)
{
    struct point center = {floor(oval.center.x), floor(oval.center.y)};
    struct point radii = {round(oval.radii.x), round(oval.radii.y)};
    struct plot *plot =
        plot_create(drawing, rect_between(point_subtract(center, radii), point_add(center, radii)));
    if (!plot)
        return NULL;
    struct mirror mirror = {plot, pixel_at(center), filled, &drawing->canvas->outline};
    struct pixel size = pixel_at(radii);
    if (size.x == 0 || size.y == 0) {
        for (int y = plot->stencil.bounds.y0; y < plot->stencil.bounds.y1; y++)
            plot_span(plot, mirror.center.x - size.x, mirror.center.x + size.x, y);
    } else if (oval.circle || size.x > STEPPED_MAX_RADIUS || size.y > STEPPED_MAX_RADIUS) {
        solve_oval(&mirror, size.x, size.y);
    } else {
        step_ellipse(&mirror, size.x, size.y);
    }
    outline_spend(&drawing->canvas->outline, METER_INTERVAL / 10);
    return &plot->stencil;
}
