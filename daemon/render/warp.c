#include "render/warp.h"

#include "model/spot.h"
#include "pixel/spans.h"

#define FARTHEST ((1 << 30) - 1)
#define MAX_STEP (MAX_TAPS - 1)
/* Bilinear sampling alone reduces this far without aliasing to speak of. */
#define LEAST_TURNED_SCALE 0.9
#define SOURCE_PIXELS (SOURCE_STRIDE * 133)
#define WINDOW_SHIFT 16
#define TURN_ONE (1 << TURN_SHIFT)

static int bounded(double value)
{
    return (int)clamp_double(value, -FARTHEST, FARTHEST);
}

static struct warp_axis axis_of(double scale, double origin, int halvings, int low, int high)
{
    struct warp_axis axis = {origin, 1 / (scale * (1 << halvings)), -FARTHEST, FARTHEST};
    if (low < high) {
        axis.low = low >> halvings;
        axis.high = max_int(high >> halvings, axis.low + 1);
    }
    return axis;
}

static void set_stretch(struct warp *warp, const struct matrix *m, struct box edges)
{
    warp->stretches = true;
    while (min_double(m->a, m->d) * (1 << warp->halvings) * MAX_STEP < 1)
        warp->halvings++;
    warp->x = axis_of(m->a, m->e, warp->halvings, edges.x0, edges.x1);
    warp->y = axis_of(m->d, m->f, warp->halvings, edges.y0, edges.y1);
}

static double in_steps(double value)
{
    return floor(clamp_double(value, -FARTHEST, FARTHEST) * TURN_ONE + 0.5);
}

static void set_turn(struct warp *warp, const struct matrix *m)
{
    struct matrix back;
    matrix_invert(m, &back);
    /* Half a 256th is added, so that cutting a fraction to 8 bits rounds it. */
    struct point first = matrix_apply(&back, (struct point){0.5, 0.5});
    const double shift = 0.5 / WHOLE_SHARE - 0.5;
    warp->turns = true;
    warp->turn = *m;
    warp->unturn = (struct matrix){in_steps(back.a), in_steps(back.b),          in_steps(back.c),
                                   in_steps(back.d), in_steps(first.x + shift), in_steps(first.y + shift)};
}

void warp_init(struct warp *warp, const struct matrix *to_display, struct box edges)
{
    struct matrix m = *to_display;
    *warp = (struct warp){0};
    if (m.b == 0 && m.c == 0 && m.a > 0) {
        set_stretch(warp, &m, edges);
        return;
    }
    double least = (m.a * m.d - m.b * m.c) / matrix_stretch(&m);
    if (least < LEAST_TURNED_SCALE) {
        struct matrix stretch = {.a = least, .d = least};
        m = (struct matrix){m.a / least, m.b / least, m.c / least, m.d / least, m.e, m.f};
        /* A quarter turn then only moves whole pixels. */
        if (matrix_keeps_axes(&m)) {
            struct matrix back;
            matrix_invert(&m, &back);
            m.e = floor(m.e);
            m.f = floor(m.f);
            struct point rest =
                matrix_apply_linear(&back, (struct point){to_display->e - m.e, to_display->f - m.f});
            stretch.e = rest.x;
            stretch.f = rest.y;
        }
        set_stretch(warp, &stretch, (struct box){0});
    }
    set_turn(warp, &m);
}

static void axis_reach(const struct warp_axis *axis, int halvings, int *low, int *high)
{
    *low = bounded(floor(((*low >> halvings) - 1) / axis->step + axis->origin));
    *high = bounded(ceil((((*high - 1) >> halvings) + 2) / axis->step + axis->origin));
}

struct box warp_reach(const struct warp *warp, struct box source)
{
    if (box_empty(source))
        return (struct box){0};
    if (warp->stretches) {
        axis_reach(&warp->x, warp->halvings, &source.x0, &source.x1);
        axis_reach(&warp->y, warp->halvings, &source.y0, &source.y1);
    }
    return warp->turns ? box_transform(&warp->turn, box_grow(source, 1)) : source;
}

/* What a pixel is the mean of, with WINDOW_SHIFT bits of fraction. One pixel wide, that is interpolation. */
struct window {
    int64_t low, high;
};

static int64_t clamp_position(int64_t position, int low, int high)
{
    int64_t least = low * (INT64_C(1) << WINDOW_SHIFT), most = high * (INT64_C(1) << WINDOW_SHIFT);
    return position < least ? least : position > most ? most : position;
}

static struct window window_of(const struct warp_axis *axis, int pixel)
{
    const double one = 1 << WINDOW_SHIFT;
    double width = clamp_double(axis->step, 1, MAX_STEP);
    double start = clamp_double((pixel + 0.5 - axis->origin) * axis->step - width / 2, -FARTHEST, FARTHEST);
    int64_t low = (int64_t)(start * one + (start < 0 ? -0.5 : 0.5)),
            high = low + (int64_t)(width * one + 0.5);
    return (struct window){clamp_position(low, axis->low, axis->high - 1),
                           clamp_position(high, axis->low + 1, axis->high)};
}

static int window_first(struct window window)
{
    return (int)(window.low >> WINDOW_SHIFT);
}

static int window_end(struct window window)
{
    return (int)((window.high - 1) >> WINDOW_SHIFT) + 1;
}

static struct box stretch_source(const struct warp *warp, struct box box)
{
    return (struct box){window_first(window_of(&warp->x, box.x0)), window_first(window_of(&warp->y, box.y0)),
                        window_end(window_of(&warp->x, box.x1 - 1)),
                        window_end(window_of(&warp->y, box.y1 - 1))};
}

static void turn_range(double start, double right, double down, struct box box, int *low, int *high)
{
    int64_t first = (int64_t)start + (int64_t)right * box.x0 + (int64_t)down * box.y0;
    int64_t across = (int64_t)right * (box_width(box) - 1), along = (int64_t)down * (box_height(box) - 1);
    *low = (int)((first + (across < 0 ? across : 0) + (along < 0 ? along : 0)) >> TURN_SHIFT);
    *high = (int)((first + (across > 0 ? across : 0) + (along > 0 ? along : 0)) >> TURN_SHIFT) + 2;
}

static struct box turn_source(const struct warp *warp, struct box box)
{
    const struct matrix *m = &warp->unturn;
    struct box source;
    turn_range(m->e, m->a, m->c, box, &source.x0, &source.x1);
    turn_range(m->f, m->b, m->d, box, &source.y0, &source.y1);
    return source;
}

static struct box doubled(struct box box, int times)
{
    double factor = 1 << times;
    return (struct box){bounded(box.x0 * factor), bounded(box.y0 * factor), bounded(box.x1 * factor),
                        bounded(box.y1 * factor)};
}

struct box warp_source(const struct warp *warp, struct box box)
{
    if (warp->turns)
        box = turn_source(warp, box);
    return warp->stretches ? doubled(stretch_source(warp, box), warp->halvings) : box;
}

static void paint_halved(const struct warp_picture *picture, int halvings, struct box box, uint32_t *to,
                         int stride);

/* Not inlined, here and below, so that only the stages in use pay for their stack space. */
static __attribute__((noinline)) void halve_block(const struct warp_picture *picture, int halvings,
                                                  struct box block, uint32_t *to, int stride)
{
    uint32_t color = 0;
    struct box whole = doubled(block, halvings);
    if (box_empty(whole) || picture->plain(picture, whole, &color)) {
        span_kernels_for(picture->isa)->fill(to, stride, box_width(block), box_height(block), color);
        return;
    }
    _Alignas(64) uint32_t larger[TILE_PIXELS];
    paint_halved(picture, halvings - 1, doubled(block, 1), larger, TILE_SIZE);
    ISA_SELECT(picture->isa, render_kernels)->halve(to, stride, larger, box_width(block), box_height(block));
}

static void paint_halved(const struct warp_picture *picture, int halvings, struct box box, uint32_t *to,
                         int stride)
{
    int side = halvings ? TILE_SIZE / 2 : TILE_SIZE;
    for (int y = box.y0; y < box.y1; y += side) {
        for (int x = box.x0; x < box.x1; x += side) {
            struct box block = box_intersect((struct box){x, y, x + side, y + side}, box);
            uint32_t *pixels = to + (y - box.y0) * stride + (x - box.x0);
            if (halvings)
                halve_block(picture, halvings, block, pixels, stride);
            else
                picture->paint(picture, block, pixels, stride);
        }
    }
}

/* The last pixel's taps are repeated up to a whole vector. */
static void find_taps(const struct warp_axis *axis, int start, int length, int source_start,
                      struct taps *taps)
{
    taps->most = 0;
    taps->dense = true;
    for (int i = 0; i < ((length + 7) & -8); i++) {
        struct window window = window_of(axis, start + min_int(i, length - 1));
        int first = window_first(window), count = window_end(window) - first;
        taps->first[i] = first - source_start;
        taps->count[i] = count;
        taps->most = max_int(taps->most, count);
        taps->dense &= i == 0 || taps->first[i] - taps->first[i - 1] <= 1;

        uint32_t width = (uint32_t)(window.high - window.low), given = 0;
        uint32_t before = (uint32_t)window.low & ((1 << WINDOW_SHIFT) - 1);
        for (int tap = 0; tap < MAX_TAPS; tap++) {
            uint32_t covered = ((uint32_t)(tap + 1) << WINDOW_SHIFT) - before;
            uint32_t so_far = tap + 1 < count ? (covered * WHOLE_SHARE + width / 2) / width : WHOLE_SHARE;
            taps->weights[tap][i] = (so_far - given) * 0x10001;
            given = so_far;
        }
    }
}

static __attribute__((noinline)) void stretch_block(const struct warp *warp,
                                                    const struct warp_picture *picture, struct box block,
                                                    uint32_t *to, int stride)
{
    const struct render_kernels *kernels = ISA_SELECT(picture->isa, render_kernels);
    _Alignas(64) uint32_t pixels[SOURCE_PIXELS], between[SOURCE_PIXELS / 2];
    struct box source = stretch_source(warp, block);
    paint_halved(picture, warp->halvings, source, pixels, SOURCE_STRIDE);

    int width = box_width(block), height = box_height(block);
    struct taps across, down;
    find_taps(&warp->x, block.x0, width, source.x0, &across);
    find_taps(&warp->y, block.y0, height, source.y0, &down);
    /* Filtering across is the slower, so it gets the fewer rows. */
    if (warp->y.step > 1) {
        kernels->down(between, SOURCE_STRIDE, pixels, SOURCE_STRIDE, &down, box_width(source), height);
        kernels->across(to, stride, between, &across, width, height);
    } else {
        kernels->across(between, TILE_SIZE, pixels, &across, width, box_height(source));
        kernels->down(to, stride, between, TILE_SIZE, &down, width, height);
    }
}

/* In blocks whose sources are at most 130 pixels a side. */
static void paint_stretched(const struct warp *warp, const struct warp_picture *picture, struct box box,
                            uint32_t *to, int stride)
{
    int side = max_double(warp->x.step, warp->y.step) > 2 ? TILE_SIZE / 2 : TILE_SIZE;
    for (int y = box.y0; y < box.y1; y += side)
        for (int x = box.x0; x < box.x1; x += side)
            stretch_block(warp, picture, box_intersect((struct box){x, y, x + side, y + side}, box),
                          to + (y - box.y0) * stride + (x - box.x0), stride);
}

static uint32_t position_in(double start, double right, double down, struct box box, int origin)
{
    return (uint32_t)((int64_t)start + (int64_t)right * box.x0 + (int64_t)down * box.y0 -
                      origin * (int64_t)TURN_ONE);
}

static __attribute__((noinline)) void paint_turned(const struct warp *warp,
                                                   const struct warp_picture *picture, struct box box,
                                                   uint32_t to[TILE_PIXELS])
{
    _Alignas(64) uint32_t pixels[SOURCE_PIXELS];
    struct box source = turn_source(warp, box);
    if (warp->stretches)
        paint_stretched(warp, picture, source, pixels, SOURCE_STRIDE);
    else
        paint_halved(picture, 0, source, pixels, SOURCE_STRIDE);

    const struct matrix *m = &warp->unturn;
    struct turn_steps steps = {position_in(m->e, m->a, m->c, box, source.x0),
                               position_in(m->f, m->b, m->d, box, source.y0),
                               (int32_t)m->a,
                               (int32_t)m->b,
                               (int32_t)m->c,
                               (int32_t)m->d};
    ISA_SELECT(picture->isa, render_kernels)->turn(to, pixels, steps, box_width(box), box_height(box));
}

void warp_paint(const struct warp *warp, const struct warp_picture *picture, struct box box,
                uint32_t to[TILE_PIXELS])
{
    uint32_t color;
    if (picture->plain(picture, warp_source(warp, box), &color))
        span_kernels_for(picture->isa)->fill(to, TILE_SIZE, box_width(box), box_height(box), color);
    else if (warp->turns)
        paint_turned(warp, picture, box, to);
    else
        paint_stretched(warp, picture, box, to, TILE_SIZE);
}
