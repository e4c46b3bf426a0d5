/* What drawings cost in memory and work, and that they fail cleanly. */
#include "base/excess.h"
#include "doodles.h"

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

static void trace_zigzag(const void *data, struct pen *pen)
{
    const int *count = data;
    pen_move(pen, (struct point){0, 0});
    for (int i = 1; i < *count && !pen_stopped(pen); i++)
        pen_line(pen, (struct point){i % 7, i % 2});
}

static void draw_zigzag(struct canvas *canvas, const struct picture *picture)
{
    canvas_path(canvas, (struct path){trace_zigzag, &picture->count}, &picture->style);
}

/* Its edges would take 128 MB. */
static void too_many_edges_are_refused_before_they_are_kept(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 8 << 20;
    struct picture picture = {draw_zigzag, .count = LIMIT_SHAPE_EDGES + 2, .style = filled(0xffffffff)};
    assert_int_equal(try_render(rig, &picture), -EXCESS_EDGES);
}

static void a_large_shape_unwinds_from_either_tracing(void **state)
{
    struct rig *rig = *state;
    struct picture picture = {draw_zigzag, .count = 300000, .style = filled(0xffffffff)};
    yields_left = 0;
    sheet_unref(render(rig, picture));
    long yields = -yields_left;
    for (long part = 1; part < 6; part++) {
        yields_left = yields * part / 6;
        assert_int_equal(try_render(rig, &picture), -ECANCELED);
        assert_int_equal(rig->budget.used, 0);
    }
    yields_left = 0;
}

static int draw_too_wide(void *budget, struct work *work)
{
    struct canvas canvas;
    struct style style = filled(0xffffffff);
    struct sheet *sheet;
    canvas_init(&canvas, 70000, 10, NULL, isa_best(), budget, work);
    canvas_rect(&canvas, (struct rect){0, 0, 70000, 10}, 0, &style);
    return canvas_finish(&canvas, &sheet);
}

static void too_wide_a_canvas_is_refused(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(pool_run(rig->one, draw_too_wide, &rig->budget), -EXCESS_CANVAS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(many_shapes_need_bounded_memory),
        TEST(pinned_memory_does_not_pile_up),
        TEST(any_refused_allocation_unwinds),
        TEST(cancelling_at_any_yield_unwinds),
        TEST(a_small_shape_costs_only_its_tiles),
        TEST(huge_curves_need_few_edges),
        TEST(huge_dashed_curves_need_few_edges),
        TEST(wild_styles_fit_a_small_budget),
        TEST(too_many_edges_are_refused_before_they_are_kept),
        TEST(a_large_shape_unwinds_from_either_tracing),
        TEST(too_wide_a_canvas_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
