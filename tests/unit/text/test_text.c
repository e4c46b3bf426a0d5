#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "draw/imprints.h"
#include "text/fonts.h"
#include "text/language.h"

#define THREADS 4
#define MIXED "Wrap me, مرحبا नमस्ते 日本語 ไทย 🎉\tand\n\nme \U0010fffd"

static const struct text_style plain = {
    .size = 20, .weight = 400, .spacing = 1, .width = INFINITY, .height = INFINITY};

struct fixture {
    struct pool *pool;
    struct fonts *fonts;
    struct budget budget;
};

/* How many of our own allocations succeed before one fails; negative for all. */
static atomic_long allocations_left = -1;

void *__real_malloc(size_t size); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__wrap_malloc(size_t size); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__wrap_malloc(size_t size)  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
    return allocations_left-- == 0 ? NULL : __real_malloc(size);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->pool = pool_create(NULL, THREADS);
    fixture->fonts = fonts_create(NULL, NULL);
    budget_init(&fixture->budget, NULL, SIZE_MAX);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    pool_destroy(fixture->pool);
    fonts_destroy(fixture->fonts);
    size_t leaked = fixture->budget.used;
    free(fixture);
    return leaked != 0;
}

static uint64_t mix(uint64_t sum, int64_t value)
{
    return (sum ^ (uint64_t)value) * UINT64_C(0x100000001b3);
}

/* Lays the text out, fetches every glyph, and sums up where the ink is. */
static int digest(struct fixture *fixture, const char *string, const struct text_style *style,
                  enum glyph_form form, struct work *work, uint64_t *sum)
{
    struct text_layout layout;
    int error = text_layout_init(&layout, fixture->fonts, string, style, &fixture->budget, work);
    if (error)
        return error;
    *sum = 0;
    for (size_t i = 0; i < layout.count && !error; i++) {
        struct glyph_order order = {&layout.glyphs[i]};
        enum glyph_form own_form = order.wanted->colored ? GLYPH_PICTURE : form;
        error = glyphs_fetch(fixture->fonts, own_form, layout.size, &order, 1, work);
        if (error)
            break;
        *sum = mix(mix(*sum, lround(order.wanted->x * 64)), lround(order.wanted->y * 64));
        for (int at = 0; own_form == GLYPH_SMOOTH && at < box_height(order.glyph->box) * order.glyph->stride;
             at++)
            *sum = mix(*sum, order.glyph->levels[at]);
        glyph_unref(order.glyph);
    }
    text_layout_finish(&layout);
    return error;
}

#define VARIANTS 48

struct race {
    struct fixture *fixture;
    uint64_t sums[2][VARIANTS];
};

/* Each variant has fonts of its own, so that catalogs are replaced while others use them. */
static int digest_variant(void *data, int index, int slot, struct work *work)
{
    struct race *race = data;
    int variant = index % VARIANTS;
    struct text_style style = plain;
    style.size = 10 + 3 * variant;
    style.weight = 100 + 17 * variant;
    style.width = 8 * style.size;
    return digest(race->fixture, MIXED, &style, GLYPH_SMOOTH, work, &race->sums[index / VARIANTS][variant]);
}

static int run_race(void *data, struct work *work)
{
    int error = work_parallel(work, VARIANTS, digest_variant, data);
    for (int i = VARIANTS; i < 2 * VARIANTS && !error; i++)
        error = digest_variant(data, i, 0, work);
    return error;
}

static void threads_get_what_one_gets_and_the_cache_stays_bounded(void **state)
{
    struct race race = {*state};
    assert_int_equal(pool_run(race.fixture->pool, run_race, &race), 0);
    assert_memory_equal(race.sums[0], race.sums[1], sizeof race.sums[0]);
    assert_int_not_equal(race.sums[0][0], race.sums[0][1]);
    const struct cache *cache = &race.fixture->fonts->cache;
    assert_in_range(cache->bytes, CACHE_BYTES / 2, CACHE_BYTES);
    assert_in_range(cache->budget.used, 1, CACHE_BYTES * 5 / 4);
}

static int digest_mixed(void *data, struct work *work)
{
    struct text_style style = plain;
    style.width = style.height = 90;
    style.overflow = TEXT_SHRINK;
    uint64_t sum;
    int error = digest(data, MIXED, &style, GLYPH_SMOOTH, work, &sum);
    return error ? error : digest(data, MIXED, &style, GLYPH_OUTLINE, work, &sum);
}

static void any_allocation_may_fail(void **state)
{
    struct fixture *fixture = *state;
    int error = -ENOMEM, failures = -1;
    while (error == -ENOMEM) {
        allocations_left = ++failures;
        error = pool_run(fixture->pool, digest_mixed, fixture);
        allocations_left = -1;
        assert_int_equal(fixture->budget.used, 0);
        cache_finish(&fixture->fonts->cache);
        assert_int_equal(fixture->fonts->cache.budget.used, 0);
    }
    assert_int_equal(error, 0);
    assert_true(failures > 40);
}

static void tags_become_known_languages(void **state)
{
    static const char *const cases[][2] = {
        {"ja", "ja"},         {"JA-jp", "ja"},         {"pt_BR.UTF-8", "pt"},   {"zh", "zh-cn"},
        {"zh-Hant", "zh-tw"}, {"zh-Hans-HK", "zh-cn"}, {"zh-Hant-HK", "zh-hk"}, {"sr-Latn-RS", "sr"},
    };
    FcStrSet *known = FcGetLangs();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(pango_language_to_string(language_from_tag(known, cases[i][0])), cases[i][1]);
    assert_null(language_from_tag(known, "made-up"));
    assert_null(language_from_tag(known, ""));
    FcStrSetDestroy(known);
}

static void scripts_name_their_packages(void **state)
{
    assert_string_equal(language_font_package(U'語'), "fonts-noto-cjk");
    assert_string_equal(language_font_package(U'。'), "fonts-noto-cjk");
    assert_string_equal(language_font_package(U'🎉'), "fonts-noto-color-emoji");
    assert_string_equal(language_font_package(U'✅'), "fonts-noto-color-emoji");
    assert_string_equal(language_font_package(U'न'), "fonts-noto-core");
    assert_null(language_font_package(7));
}

static int random_below(unsigned *seed, int end)
{
    return rand_r(seed) % end;
}

static int level_in(const struct mask *mask, int x, int y)
{
    bool listed = y / WORD_ROWS >= mask->first_word && y / WORD_ROWS < mask->end_word;
    if (listed && mask->full.rows[y] >> x / RUN_LENGTH & 1)
        return 255;
    return listed && mask->partial.rows[y] >> x / RUN_LENGTH & 1 ? mask->levels[y * TILE_SIZE + x] : 0;
}

static void imprints_add_up_across_tiles(void **state)
{
    enum { COUNT = 70, SIDE = 48, AREA = 3 * TILE_SIZE };
    static uint8_t levels[COUNT][SIDE][SIDE];
    static int expected[AREA][AREA];
    struct imprint items[COUNT];
    struct box groups[COUNT];
    unsigned seed = 1;
    for (int i = 0; i < COUNT; i++) {
        int x0 = random_below(&seed, AREA + SIDE) - SIDE, y0 = random_below(&seed, AREA + SIDE) - SIDE;
        int width = random_below(&seed, SIDE + 1), height = random_below(&seed, SIDE + 1);
        items[i] = (struct imprint){{x0, y0, x0 + width, y0 + height}, levels[i][0], SIDE};
        for (int at = 0; at < width * height; at++) {
            int x = at % width, y = at / width;
            levels[i][y][x] = (uint8_t)(i % 8 ? random_below(&seed, 200) : 255);
            if (box_has((struct box){0, 0, AREA, AREA}, x0 + x, y0 + y))
                expected[y0 + y][x0 + x] += levels[i][y][x];
        }
    }

    struct imprints imprints;
    imprints_init(&imprints, items, COUNT, groups, isa_best());
    struct mask mask;
    for (int tile = 0; tile < 9; tile++) {
        struct box box = tile_box(tile % 3, tile / 3);
        imprints.stencil.cover(&imprints.stencil, tile % 3, tile / 3, &mask);
        for (int at = 0; at < TILE_PIXELS; at++) {
            int x = at % TILE_SIZE, y = at / TILE_SIZE;
            assert_int_equal(level_in(&mask, x, y), min_int(expected[box.y0 + y][box.x0 + x], 255));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_get_what_one_gets_and_the_cache_stays_bounded, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(any_allocation_may_fail, set_up, tear_down),
        cmocka_unit_test(tags_become_known_languages),
        cmocka_unit_test(scripts_name_their_packages),
        cmocka_unit_test(imprints_add_up_across_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
