/* Whole drawings: exact areas, the kinds of cells, and equal bits everywhere. */
#include "doodles.h"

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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
