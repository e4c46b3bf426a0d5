/* Whole drawings: exact areas, the kinds of cells, equal bits everywhere, and failing cleanly. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "draw/clip.h"
#include "draw/sampler.h"
#include "random.h"

#include <cmocka.h>

#define WIDTH 333
#define HEIGHT 211
#define WHITE ((struct paint){0xffffffff})

/* The linker routes three functions through here. The call that brings its counter to zero fails. */
static atomic_long allocations_left, yields_left, parallel_calls;

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    return atomic_fetch_sub(&allocations_left, 1) == 1 ? NULL : __real_malloc(size);
}

int __real_work_yield(struct work *work);
int __wrap_work_yield(struct work *work);

int __wrap_work_yield(struct work *work)
{
    return atomic_fetch_sub(&yields_left, 1) == 1 ? -ECANCELED : __real_work_yield(work);
}

int __real_work_parallel(struct work *work, int count, work_step *step, void *data);
int __wrap_work_parallel(struct work *work, int count, work_step *step, void *data);

int __wrap_work_parallel(struct work *work, int count, work_step *step, void *data)
{
    parallel_calls++;
    return __real_work_parallel(work, count, step, data);
}

struct rig {
    struct pool *one, *three;
    struct budget budget;
};

/* What to draw, and what came of it. */
struct picture {
    void (*draw)(struct canvas *canvas, const struct picture *picture);
    const struct sheet *base;
    uint32_t seed;
    int count;
    struct polygon *polygon;
    struct style style;
    enum isa isa;
    bool threaded;

    struct budget *budget;
    struct sheet *sheet;
};

struct polygon {
    struct point corners[12];
    int count;
};

static int run_picture(void *data, struct work *work)
{
    struct picture *picture = data;
    struct canvas canvas;
    canvas_init(&canvas, WIDTH, HEIGHT, picture->base, picture->isa, picture->budget, work);
    picture->draw(&canvas, picture);
    return canvas_finish(&canvas, &picture->sheet);
}

static int try_render(struct rig *rig, struct picture *picture)
{
    picture->budget = &rig->budget;
    return pool_run(picture->threaded ? rig->three : rig->one, run_picture, picture);
}

static struct sheet *render(struct rig *rig, struct picture picture)
{
    assert_int_equal(try_render(rig, &picture), 0);
    return picture.sheet;
}

static void assert_sheets_equal(const struct sheet *a, const struct sheet *b)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (sheet_pixel(a, x, y) != sheet_pixel(b, x, y))
                fail_msg("%d,%d: %08x is not %08x", x, y, sheet_pixel(a, x, y), sheet_pixel(b, x, y));
}

static struct style filled(uint32_t color)
{
    struct style style = STYLE_DEFAULT;
    style.fill.color = color;
    return style;
}

/* Mostly near the sheet, sometimes on a tile's corner, and now and then very far away. */
static struct point random_point(uint32_t *seed)
{
    int kind = random_below(seed, 30);
    double margin = kind == 0 ? 1e9 : 40;
    struct point point;
    point.x = random_between(seed, -margin, WIDTH + margin);
    point.y = random_between(seed, -margin, HEIGHT + margin);
    return kind > 25 ? (struct point){round(point.x / 64) * 64, round(point.y / 64) * 64} : point;
}

static struct rect random_rect(uint32_t *seed)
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

static void draw_random_shape(struct canvas *canvas, struct style style, uint32_t *seed)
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

static void draw_random(struct canvas *canvas, const struct picture *picture)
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

static void assert_kinds_true(const struct sheet *sheet)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (sheet_peek(sheet, x / TILE_SIZE, y / TILE_SIZE).kind == CELL_OPAQUE)
                assert_int_equal(sheet_pixel(sheet, x, y) >> 24, 255);
}

static void instruction_sets_and_threads_agree(void **state)
{
    for (uint32_t seed = 1; seed <= 12; seed++) {
        struct picture picture = {draw_random, .seed = seed * 7919, .count = 25};
        struct sheet *reference = render(*state, picture);
        assert_kinds_true(reference);
        picture.threaded = true;
        for (picture.isa = 0; picture.isa < ISA_COUNT; picture.isa++) {
            if (!isa_supported(picture.isa))
                continue;
            struct sheet *sheet = render(*state, picture);
            assert_sheets_equal(sheet, reference);
            sheet_unref(sheet);
        }
        sheet_unref(reference);
    }
}

static void trace_polygon(const void *data, struct pen *pen)
{
    const struct polygon *polygon = data;
    pen_move(pen, polygon->corners[0]);
    for (int i = 1; i < polygon->count; i++)
        pen_line(pen, polygon->corners[i]);
}

static void draw_polygon(struct canvas *canvas, const struct picture *picture)
{
    canvas_path(canvas, (struct path){trace_polygon, picture->polygon}, &picture->style);
}

/* Keeps the part of a convex polygon where point . normal <= limit. */
static struct polygon cut(struct polygon polygon, struct point normal, double limit)
{
    struct polygon kept = {0};
    for (int i = 0; i < polygon.count; i++) {
        struct point a = polygon.corners[i], b = polygon.corners[(i + 1) % polygon.count];
        double past_a = point_dot(a, normal) - limit, past_b = point_dot(b, normal) - limit;
        if (past_a <= 0)
            kept.corners[kept.count++] = a;
        if ((past_a <= 0) != (past_b <= 0))
            kept.corners[kept.count++] = point_between(a, b, past_a / (past_a - past_b));
    }
    return kept;
}

static double area_in_pixel(struct polygon polygon, int x, int y)
{
    polygon = cut(cut(polygon, (struct point){1, 0}, x + 1), (struct point){-1, 0}, -x);
    polygon = cut(cut(polygon, (struct point){0, 1}, y + 1), (struct point){0, -1}, -y);
    double twice = 0;
    for (int i = 0; i < polygon.count; i++)
        twice += point_cross(polygon.corners[i], polygon.corners[(i + 1) % polygon.count]);
    return fabs(twice) / 2;
}

static void triangles_cover_their_true_area(void **state)
{
    uint32_t seed = 5;
    for (int round = 0; round < 30; round++) {
        struct polygon triangle = {.count = 3};
        for (int i = 0; i < 3; i++)
            triangle.corners[i] = random_point(&seed);
        struct sheet *sheet =
            render(*state, (struct picture){draw_polygon, .polygon = &triangle, .style = filled(0xffffffff),
                                            .isa = isa_best()});
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                double error = fabs(area_in_pixel(triangle, x, y) * 255 - (sheet_pixel(sheet, x, y) >> 24));
                if (error > 2)
                    fail_msg("triangle %d is off by %g at %d,%d", round, error, x, y);
            }
        }
        sheet_unref(sheet);
    }
}

static void draw_one(struct canvas *canvas, const struct picture *picture)
{
    uint32_t seed = picture->seed;
    draw_random_shape(canvas, picture->style, &seed);
}

static void a_clip_keeps_the_pixels_within_it(void **state)
{
    uint32_t seed = 6;
    for (int round = 0; round < 60; round++) {
        struct picture picture = {draw_one, .seed = random_bits(&seed), .isa = isa_best()};
        picture.style = (struct style){
            {0xff204060}, WHITE, 3, 0.6, round % 2, .transform = MATRIX_IDENTITY, .clip = RECT_EVERYTHING};
        struct sheet *whole = render(*state, picture);
        struct box clip = fixed_box_pixels(fixed_box_from(random_rect(&seed), (struct rect){0, 0, 400, 400}));
        picture.style.clip = (struct rect){clip.x0, clip.y0, clip.x1, clip.y1};
        struct sheet *part = render(*state, picture);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                if (sheet_pixel(part, x, y) != (box_has(clip, x, y) ? sheet_pixel(whole, x, y) : 0))
                    fail_msg("shape %d differs at %d,%d", round, x, y);
        sheet_unref(whole);
        sheet_unref(part);
    }
}

static void draw_cover(struct canvas *canvas, const struct picture *picture)
{
    struct polygon corners = {{{0, 0}, {WIDTH, 0}, {WIDTH, HEIGHT}, {0, HEIGHT}}, 4};
    if (picture->count == 0)
        canvas_rect(canvas, (struct rect){0, 0, WIDTH, HEIGHT}, 0, &picture->style);
    else if (picture->count == 1)
        canvas_path(canvas, (struct path){trace_polygon, &corners}, &picture->style);
    else
        canvas_circle(canvas, (struct point){100, 100}, picture->count, &picture->style);
}

static void covered_tiles_are_solid(void **state)
{
    const int covers[] = {0, 1, 300, 1000000000};
    for (size_t i = 0; i < ARRAY_LENGTH(covers); i++) {
        struct sheet *base = render(*state, (struct picture){draw_random, .seed = 99, .count = 10});
        struct sheet *opaque = render(
            *state, (struct picture){draw_cover, base, .count = covers[i], .style = filled(0xff0000ff)});
        struct sheet *tinted = render(
            *state, (struct picture){draw_cover, opaque, .count = covers[i], .style = filled(0x80800000)});
        for (int row = 0; row * TILE_SIZE < HEIGHT; row++) {
            for (int column = 0; column * TILE_SIZE < WIDTH; column++) {
                assert_int_equal(sheet_peek(tinted, column, row).kind, CELL_SOLID);
                assert_int_equal(sheet_peek(tinted, column, row).color, 0xff80007f);
            }
        }
        sheet_unref(base);
        sheet_unref(opaque);
        sheet_unref(tinted);
    }
}

/* Thin stripes, which together cover everything. */
static void draw_stripes(struct canvas *canvas, const struct picture *picture)
{
    for (int x = 0; x < WIDTH; x++) {
        struct style style = filled(0xff000000 | (uint32_t)x);
        canvas_rect(canvas, (struct rect){x, 0, x + 1, HEIGHT}, 0, &style);
    }
}

static void untouched_tiles_stay_shared_and_opaque_ones_are_known(void **state)
{
    struct sheet *base = render(*state, (struct picture){draw_stripes});
    struct polygon sliver = {{{2, 10}, {180, 188}, {178, 188}}, 3};
    struct sheet *sheet =
        render(*state, (struct picture){draw_polygon, base, .polygon = &sliver, .style = filled(0x80808080)});
    for (int row = 0; row * TILE_SIZE < HEIGHT; row++) {
        for (int column = 0; column * TILE_SIZE < WIDTH; column++) {
            bool touched = row < 3 && (column == row || column == row - 1);
            assert_int_equal(sheet_peek(sheet, column, row).kind, CELL_OPAQUE);
            assert_int_equal(sheet_peek(sheet, column, row).tile != sheet_peek(base, column, row).tile,
                             touched);
        }
    }
    struct sheet *again = render(*state, (struct picture){draw_stripes});
    assert_sheets_equal(base, again);
    sheet_unref(again);
    sheet_unref(base);
    sheet_unref(sheet);
}

/* Each pixel is a shape of its own, which makes several batches. */
static void draw_pixels(struct canvas *canvas, const struct picture *picture)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            struct style style = filled(0xff000000 | (uint32_t)x);
            struct polygon square = {{{x, y}, {x + 1, y}, {x + 1, y + 1}, {x, y + 1}}, 4};
            canvas_path(canvas, (struct path){trace_polygon, &square}, &style);
        }
    }
}

static void many_shapes_need_bounded_memory(void **state)
{
    struct rig *rig = *state;
    struct sheet *stripes = render(rig, (struct picture){draw_stripes});
    rig->budget.limit = 8 << 20;
    struct sheet *pixels = render(rig, (struct picture){draw_pixels, .isa = isa_best(), .threaded = true});
    assert_sheets_equal(pixels, stripes);
    sheet_unref(stripes);
    sheet_unref(pixels);
}

/* Makes each counted call fail in turn, until a drawing gets through. */
static void fail_each_call(struct rig *rig, atomic_long *calls_left, int expected)
{
    struct sheet *base = render(rig, (struct picture){draw_stripes});
    size_t used = rig->budget.used;
    struct picture picture = {draw_random, base, .seed = 77, .count = 20, .isa = isa_best()};
    long failures = 0;
    for (;; failures++) {
        picture.threaded = failures % 2;
        *calls_left = failures + 1;
        int error = try_render(rig, &picture);
        assert_true(error ? error == expected && !picture.sheet : picture.sheet != NULL);
        sheet_unref(picture.sheet);
        assert_int_equal(rig->budget.used, used);
        if (*calls_left > 0)
            break;
    }
    *calls_left = 0;
    assert_true(failures > 5);
    sheet_unref(base);
}

static void any_refused_allocation_unwinds(void **state)
{
    struct rig *rig = *state;
    fail_each_call(rig, &allocations_left, -ENOMEM);
    rig->budget.limit = 100000;
    assert_int_equal(try_render(rig, &(struct picture){draw_stripes}), -ENOMEM);
}

static void cancelling_at_any_yield_unwinds(void **state)
{
    fail_each_call(*state, &yields_left, -ECANCELED);
}

static void a_small_shape_costs_only_its_tiles(void **state)
{
    struct rig *rig = *state;
    struct polygon triangle = {{{50, 50}, {80, 70}, {55, 80}}, 3};
    rig->budget.limit = 9 * sizeof(struct tile);
    parallel_calls = 0;
    sheet_unref(render(rig, (struct picture){draw_polygon, .polygon = &triangle, .style = filled(0xffffffff),
                                             .threaded = true}));
    assert_int_equal(parallel_calls, 0);

    rig->budget.limit = SIZE_MAX;
    sheet_unref(render(rig, (struct picture){draw_random, .seed = 1, .count = 100, .threaded = true}));
    assert_int_equal(parallel_calls, 1);
}

static void trace_huge(const void *data, struct pen *pen)
{
    pen_move(pen, (struct point){-1e9, 1e9});
    pen_quadratic(pen, (struct point){100, 200 - 1e9}, (struct point){1e9, 1e9});
}

static void draw_huge(struct canvas *canvas, const struct picture *picture)
{
    canvas_path(canvas, (struct path){trace_huge}, &picture->style);
    canvas_circle(canvas, (struct point){100, 1e9 + 100}, 1e9, &picture->style);
}

/* Flattened whole, these curves would have hundreds of thousands of edges. */
static void huge_curves_need_few_edges(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 1 << 20;
    const double widths[] = {2, 1e6, 1e9};
    for (size_t i = 0; i < ARRAY_LENGTH(widths); i++) {
        struct style style = filled(0xff0000ff);
        style.stroke = WHITE;
        style.width = widths[i];
        struct sheet *sheet = render(rig, (struct picture){draw_huge, .style = style});
        assert_int_equal(sheet_pixel(sheet, 100, 98), i == 0 ? 0 : 0xffffffff);
        assert_int_equal(sheet_pixel(sheet, 100, 99), 0xffffffff);
        assert_int_equal(sheet_pixel(sheet, 100, 101), i == 0 ? 0xff0000ff : 0xffffffff);
        sheet_unref(sheet);
    }
}

/* With sanitizers, this finds what overflows. */
static void wild_styles_fit_a_small_budget(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 64 << 20;
    for (uint32_t seed = 1; seed <= 300; seed++)
        sheet_unref(render(
            rig, (struct picture){draw_random, .seed = seed * 104729, .count = 10, .isa = isa_best()}));
}

static void huge_dashed_curves_need_few_edges(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 1 << 20;
    for (int i = 0; i < 4; i++) {
        struct style style = STYLE_DEFAULT;
        style.stroke = WHITE;
        style.aliased = i % 2;
        style.dashes = (struct dashes){(const double[]){i < 2 ? 3 : 1e-6}, 1};
        struct sheet *sheet = render(rig, (struct picture){draw_huge, .style = style});
        int painted = 0;
        for (int x = 0; x < WIDTH; x++)
            painted += sheet_pixel(sheet, x, 100) != 0;
        assert_true(painted >= WIDTH / 3);
        sheet_unref(sheet);
    }
}

/* As texts do: each pins what its style needs, and draws a picture that only the canvas then holds. */
static void draw_pinned(struct canvas *canvas, const struct picture *picture)
{
    for (int i = 0; i < 200; i++) {
        struct style style = STYLE_DEFAULT;
        struct image *image = image_create(picture->budget, 256, 256);
        if (!image) {
            canvas_fail(canvas, -ENOMEM);
            return;
        }
        memset(image->pixels, 0xff, sizeof(uint32_t[256][256]));
        canvas_pin(canvas, true);
        sampler_paint(canvas, image, (struct sampling){MATRIX_IDENTITY, .fleeting = true}, NULL, &style.fill);
        image_unref(image);
        canvas_rect(canvas, (struct rect){i, 0, i + 1, 1}, 0, &style);
        canvas_pin(canvas, false);
    }
}

static void pinned_memory_does_not_pile_up(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 12 << 20;
    struct sheet *sheet = render(rig, (struct picture){draw_pinned});
    for (int x = 0; x < 200; x++)
        assert_int_equal(sheet_pixel(sheet, x, 0), 0xffffffff);
    sheet_unref(sheet);
}

/* The same polygon with too many edges for a facet: the extra ones run to and fro, and cancel. */
static void trace_padded(const void *data, struct pen *pen)
{
    const struct polygon *polygon = data;
    trace_polygon(polygon, pen);
    for (int i = 0; i < 4; i++) {
        pen_move(pen, (struct point){5, 0});
        pen_line(pen, (struct point){5, 1});
    }
}

static void draw_padded(struct canvas *canvas, const struct picture *picture)
{
    canvas_path(canvas, (struct path){trace_padded, picture->polygon}, &picture->style);
}

static void facets_match_scanned_paths(void **state)
{
    uint32_t seed = 5;
    for (int round = 0; round < 150; round++) {
        struct polygon polygon = {.count = 3 + round % 4};
        for (int i = 0; i < polygon.count; i++) {
            struct point *corner = &polygon.corners[i];
            *corner = random_point(&seed);
            /* Upright, level and nearly level edges. */
            if (i > 0 && random_below(&seed, 4) == 0)
                corner->x = corner[-1].x;
            else if (i > 0 && random_below(&seed, 4) == 0)
                corner->y = corner[-1].y + random_below(&seed, 3) * 0.3;
        }
        struct picture picture = {draw_polygon, .polygon = &polygon, .style = filled(0xffffffff),
                                  .isa = isa_best()};
        picture.style.even_odd = round % 3 == 0;
        struct sheet *facet = render(*state, picture);
        picture.draw = draw_padded;
        struct sheet *scanned = render(*state, picture);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                if (abs((int)(sheet_pixel(facet, x, y) >> 24) - (int)(sheet_pixel(scanned, x, y) >> 24)) > 3)
                    fail_msg("round %d at %d,%d", round, x, y);
        sheet_unref(facet);
        sheet_unref(scanned);
    }
}

enum pace { ALL_AT_ONCE, SKIPPING_HIDDEN, ONE_BY_ONE };

/* Boxes on whole pixels among other shapes. The count is an enum pace. */
static void draw_stack(struct canvas *canvas, const struct picture *picture)
{
    canvas_skip_hidden(canvas, picture->count == SKIPPING_HIDDEN);
    uint32_t seed = picture->seed;
    for (int i = 0; i < 400; i++) {
        struct rect rect = rect_snap(random_rect(&seed));
        struct style style = filled(random_color(&seed));
        if (random_below(&seed, 10) == 0) {
            draw_random(canvas, &(struct picture){.seed = random_bits(&seed), .count = 1});
        } else {
            if (random_below(&seed, 8) == 0)
                style.blend = (enum blend)random_below(&seed, BLEND_SCREEN + 1);
            if (random_below(&seed, 8) == 0)
                style.clip = random_rect(&seed);
            canvas_rect(canvas, rect, 0, &style);
        }
        const struct sheet *so_far;
        if (picture->count == ONE_BY_ONE)
            canvas_picture(canvas, &so_far);
    }
}

static void queueing_and_skipping_change_no_pixel(void **state)
{
    for (uint32_t seed = 1; seed <= 4; seed++) {
        struct picture picture = {draw_stack, .seed = seed * 104729, .count = ONE_BY_ONE, .isa = isa_best()};
        struct sheet *reference = render(*state, picture);
        for (picture.count = ALL_AT_ONCE; picture.count < ONE_BY_ONE; picture.count++) {
            struct sheet *sheet = render(*state, picture);
            assert_sheets_equal(sheet, reference);
            assert_kinds_true(sheet);
            sheet_unref(sheet);
        }
        sheet_unref(reference);
    }
}

/* With a count, a clip stencil that hides nothing sends each image the long way. */
static void draw_images(struct canvas *canvas, const struct picture *picture)
{
    uint32_t seed = 9;
    struct style style = STYLE_DEFAULT;
    struct polygon all = {{{-9, -9}, {999, -9}, {-9, 999}}, 3};
    struct clip *clip =
        picture->count ? clip_to_path(canvas, (struct path){trace_polygon, &all}, false, &style) : NULL;
    canvas_skip_hidden(canvas, !picture->count);
    for (int i = 0; i < 30; i++) {
        struct image *image = image_create(picture->budget, 150 - 4 * i, 140 - 4 * i);
        assert_non_null(image);
        for (int k = 0; k < image->width * image->height; k++)
            image->pixels[k] = random_color(&seed) | (i % 2 ? 0xff000000 : 0);
        image->opaque = i % 2;
        double x = random_below(&seed, WIDTH) - 60, y = random_below(&seed, HEIGHT) - 60;
        sampler_paint(canvas, image, (struct sampling){{1, 0, 0, 1, x, y}}, NULL, &style.fill);
        struct rect rect = {x, y, x + image->width, y + image->height};
        image_unref(image);
        canvas_rect(canvas, rect_grow(rect, random_below(&seed, 4) - 2), 0, &style);
    }
    clip_release(canvas, clip);
}

static void placed_images_match_masked_ones(void **state)
{
    struct sheet *placed = render(*state, (struct picture){draw_images, .isa = isa_best()});
    struct sheet *masked = render(*state, (struct picture){draw_images, .count = 1});
    assert_sheets_equal(placed, masked);
    assert_kinds_true(placed);
    sheet_unref(placed);
    sheet_unref(masked);
}

static atomic_int tiles_shaded;

static void shade_counted(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    tiles_shaded++;
    memset(tile, 0xff, TILE_PIXELS * sizeof *tile);
}

static void draw_covered(struct canvas *canvas, const struct picture *picture)
{
    static const struct shader counted = {shade_counted};
    struct style below = filled(0xffffffff), above = filled(0xff102030);
    below.fill.shader = &counted;
    canvas_skip_hidden(canvas, picture->count == SKIPPING_HIDDEN);
    canvas_rect(canvas, (struct rect){0, 0, WIDTH, HEIGHT}, 0, &below);
    canvas_rect(canvas, (struct rect){1, 0, WIDTH, HEIGHT}, 0, &above);
}

static void only_wholly_hidden_tiles_are_skipped(void **state)
{
    for (int pace = ALL_AT_ONCE; pace <= SKIPPING_HIDDEN; pace++) {
        tiles_shaded = 0;
        sheet_unref(render(*state, (struct picture){draw_covered, .count = pace}));
        assert_int_equal(tiles_shaded, pace == SKIPPING_HIDDEN ? 4 : 4 * 6);
    }
}

static int set_up(void **state)
{
    struct rig *rig = *state = malloc(sizeof *rig);
    assert_non_null(rig);
    rig->one = pool_create(NULL, 1);
    rig->three = pool_create(NULL, 3);
    budget_init(&rig->budget, NULL, SIZE_MAX);
    return !rig->one || !rig->three;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    bool leaked = rig->budget.used != 0;
    pool_destroy(rig->one);
    pool_destroy(rig->three);
    free(rig);
    return leaked;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(instruction_sets_and_threads_agree),
        TEST(triangles_cover_their_true_area),
        TEST(facets_match_scanned_paths),
        TEST(queueing_and_skipping_change_no_pixel),
        TEST(placed_images_match_masked_ones),
        TEST(only_wholly_hidden_tiles_are_skipped),
        TEST(a_clip_keeps_the_pixels_within_it),
        TEST(covered_tiles_are_solid),
        TEST(untouched_tiles_stay_shared_and_opaque_ones_are_known),
        TEST(many_shapes_need_bounded_memory),
        TEST(pinned_memory_does_not_pile_up),
        TEST(any_refused_allocation_unwinds),
        TEST(cancelling_at_any_yield_unwinds),
        TEST(a_small_shape_costs_only_its_tiles),
        TEST(huge_curves_need_few_edges),
        TEST(huge_dashed_curves_need_few_edges),
        TEST(wild_styles_fit_a_small_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
