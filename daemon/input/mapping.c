#include "input/mapping.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Keeps a position inside the last pixel, also once it is printed with two decimals. */
#define EDGE_MARGIN 0.01

bool matrix_usable(const struct input_matrix *matrix)
{
    double size = fabs(matrix->xx) + fabs(matrix->xy) + fabs(matrix->x0) + fabs(matrix->yx) +
                  fabs(matrix->yy) + fabs(matrix->y0);
    return size < 1e6 && fabs(matrix->xx * matrix->yy - matrix->xy * matrix->yx) > 1e-6;
}

struct input_point matrix_apply(const struct input_matrix *matrix, struct input_point raw)
{
    return (struct input_point){matrix->xx * raw.x + matrix->xy * raw.y + matrix->x0,
                                matrix->yx * raw.x + matrix->yy * raw.y + matrix->y0};
}

static bool is_built_in(const struct input_view *view)
{
    static const char *const prefixes[] = {"DSI", "DPI", "eDP", "LVDS", "SPI"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (strncasecmp(view->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool is_likelier(const struct input_view *a, const struct input_view *b)
{
    return is_built_in(a) != is_built_in(b) ? is_built_in(a) : strverscmp(a->name, b->name) < 0;
}

static bool shows_all(const struct input_view *view)
{
    struct box output = {0, 0, view->width, view->height};
    return box_equal(box_intersect(view->screen, output), view->screen);
}

bool mapping_choose(const struct input_screen *screen, const char *output, bool on_panel,
                    struct input_view *view)
{
    const struct input_view *best = NULL;
    for (const struct input_view *at = screen->views; at < screen->views + screen->view_count; at++)
        if ((!*output || strcasecmp(at->name, output) == 0) && (!best || is_likelier(at, best)))
            best = at;
    if (*output && !best)
        return false;

    /* A pointer must be able to reach every part of a wall. */
    bool spans = !best || (!*output && !on_panel && screen->view_count > 1 && !shows_all(best));
    struct box whole = {0, 0, screen->width, screen->height};
    *view = spans ? (struct input_view){.width = whole.x1, .height = whole.y1, .screen = whole} : *best;
    return true;
}

static struct input_point turn_clockwise(struct input_point point, int degrees)
{
    for (; degrees > 0; degrees -= 90)
        point = (struct input_point){1 - point.y, point.x};
    return point;
}

static double along(double fraction, int output_size, int start, int end, int screen_size)
{
    double scale = (double)screen_size / max_int(end - start, 1);
    return fmin((fmax(fraction, 0) * output_size - start) * scale,
                (output_size - start) * scale - EDGE_MARGIN);
}

struct input_point mapping_to_screen(const struct input_screen *screen, const struct input_view *view,
                                     struct input_point panel)
{
    struct input_point upright = turn_clockwise(panel, (360 - view->rotation) % 360);
    return (struct input_point){
        along(upright.x, view->width, view->screen.x0, view->screen.x1, screen->width),
        along(upright.y, view->height, view->screen.y0, view->screen.y1, screen->height),
    };
}

struct input_point mapping_to_panel(const struct input_screen *screen, const struct input_view *view,
                                    struct input_point pixel)
{
    struct input_point upright = {
        (view->screen.x0 + pixel.x * box_width(view->screen) / screen->width) / view->width,
        (view->screen.y0 + pixel.y * box_height(view->screen) / screen->height) / view->height,
    };
    return turn_clockwise(upright, view->rotation);
}

struct box mapping_area(const struct input_screen *screen, const struct input_view *view)
{
    struct box shown = box_intersect(view->screen, (struct box){0, 0, view->width, view->height});
    if (box_empty(shown))
        return (struct box){0};
    shown = box_move(shown, -view->screen.x0, -view->screen.y0);
    int width = box_width(view->screen), height = box_height(view->screen);
    return (struct box){shown.x0 * screen->width / width, shown.y0 * screen->height / height,
                        shown.x1 * screen->width / width, shown.y1 * screen->height / height};
}
