#include "doodles.h"

struct style filled(uint32_t color)
{
    struct style style = STYLE_DEFAULT;
    style.fill.color = color;
    return style;
}

/* Mostly near the sheet, sometimes on a tile's corner, and now and then very far away. */
struct point random_point(uint32_t *seed)
{
    int kind = random_below(seed, 30);
    double margin = kind == 0 ? 1e9 : 40;
    struct point point;
    point.x = random_between(seed, -margin, WIDTH + margin);
    point.y = random_between(seed, -margin, HEIGHT + margin);
    return kind > 25 ? (struct point){round(point.x / 64) * 64, round(point.y / 64) * 64} : point;
}

struct rect random_rect(uint32_t *seed)
{
    struct point a = random_point(seed), b = random_point(seed);
    return (struct rect){fmin(a.x, b.x), fmin(a.y, b.y), fmax(a.x, b.x), fmax(a.y, b.y)};
}

static void trace_random(const void *data, struct pen *pen)
{
    uint32_t seed = *(const uint32_t *)data;
    pen_move(pen, random_point(&seed));
    for (int i = 0; i < 5; i++) {
        struct point a = random_point(&seed), b = random_point(&seed), c = random_point(&seed);
        int kind = random_below(&seed, 6);
        if (kind == 0)
            pen_close(pen);
        else if (kind == 1)
            pen_quadratic(pen, a, b);
        else if (kind == 2)
            pen_cubic(pen, a, b, c);
        else
            pen_line(pen, a);
    }
}

void draw_random_shape(struct canvas *canvas, struct style style, uint32_t *seed)
{
    struct rect rect = random_rect(seed);
    struct point a = random_point(seed), b = random_point(seed);
    double radius = pow(random_between(seed, 0, 10), 2);
    int kind = random_below(seed, 8);
    if (kind < 2)
        canvas_rect(canvas, rect, kind * radius, &style);
    else if (kind == 2)
        canvas_circle(canvas, a, radius, &style);
    else if (kind == 3)
        canvas_line(canvas, a, b, &style);
    else if (kind == 4)
        canvas_ellipse(canvas, a, b, &style);
    else if (kind == 5)
        canvas_point(canvas, a, &style);
    else
        canvas_path(canvas, (struct path){trace_random, seed}, &style);
}

/* Mostly near 1, and now and then very small or large. */
static double random_factor(uint32_t *seed)
{
    return random_below(seed, 8) ? random_between(seed, -2, 2) : pow(10, random_between(seed, -13, 13));
}

static struct matrix random_transform(uint32_t *seed)
{
    struct point origin = random_point(seed);
    struct matrix m = {.e = origin.x, .f = origin.y};
    m.a = random_factor(seed);
    m.d = random_below(seed, 2) ? m.a : random_factor(seed);
    if (random_below(seed, 2)) {
        m.b = random_factor(seed);
        m.c = random_below(seed, 2) ? -m.b : random_factor(seed);
    }
    return m;
}

void draw_random(struct canvas *canvas, const struct picture *picture)
{
    uint32_t seed = picture->seed;
    for (int i = 0; i < picture->count; i++) {
        struct style style = filled(random_color(&seed));
        style.stroke.color = random_color(&seed);
        style.width = pow(random_between(&seed, 0, 5), 2);
        style.opacity = random_level(&seed) / 255.0;
        style.even_odd = random_below(&seed, 2);
        if (random_below(&seed, 3) == 0)
            style.clip = random_rect(&seed);
        style.cap = (enum cap)random_below(&seed, 3);
        style.join = (enum join)random_below(&seed, 3);
        style.aliased = random_below(&seed, 4) == 0;
        if (random_below(&seed, 3) == 0)
            style.transform = random_transform(&seed);
        double dashes[3];
        for (size_t j = 0; j < ARRAY_LENGTH(dashes); j++)
            dashes[j] = 10 * fabs(random_factor(&seed));
        if (random_below(&seed, 3) == 0)
            style.dashes = (struct dashes){dashes, 1 + random_below(&seed, 3), 10 * random_factor(&seed)};

        struct clip *clips[2] = {NULL};
        if (random_below(&seed, 4) == 0)
            clips[0] = clip_to_path(canvas, (struct path){trace_random, &seed}, style.even_odd, &style);
        if (random_below(&seed, 4) == 0)
            clips[1] = clip_to_rect(canvas, random_rect(&seed), &style);
        draw_random_shape(canvas, style, &seed);
        clip_release(canvas, clips[1]);
        clip_release(canvas, clips[0]);
    }
}

void trace_polygon(const void *data, struct pen *pen)
{
    const struct polygon *polygon = data;
    pen_move(pen, polygon->corners[0]);
    for (int i = 1; i < polygon->count; i++)
        pen_line(pen, polygon->corners[i]);
}

void draw_polygon(struct canvas *canvas, const struct picture *picture)
{
    canvas_path(canvas, (struct path){trace_polygon, picture->polygon}, &picture->style);
}

/* Thin stripes, which together cover everything. */
void draw_stripes(struct canvas *canvas, const struct picture *picture)
{
    for (int x = 0; x < WIDTH; x++) {
        struct style style = filled(0xff000000 | (uint32_t)x);
        canvas_rect(canvas, (struct rect){x, 0, x + 1, HEIGHT}, 0, &style);
    }
}
