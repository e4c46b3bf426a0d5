/* Every instruction set draws images with the same bits as the plain path. */
#include <math.h>

#include "../core/testing.h"
#include "draw/sampler.h"

#define COLUMNS 100
#define ROWS 70

static struct image *random_image(struct budget *budget, struct work *work, uint32_t *seed)
{
    struct image *image = image_create(budget, 1 + random_below(seed, 90), 1 + random_below(seed, 90));
    assert_non_null(image);
    bool opaque = random_below(seed, 2);
    for (int i = 0; i < image->width * image->height; i++) {
        int alpha = opaque ? 255 : random_below(seed, 256);
        image->pixels[i] = (uint32_t)alpha;
        for (int k = 0; k < 3; k++)
            image->pixels[i] = image->pixels[i] << 8 | (uint32_t)random_below(seed, alpha + 1);
    }
    assert_int_equal(image_seal(image, work), 0);
    return image;
}

static struct sheet *draw(struct image *image, struct sampling sampling, enum isa isa, struct work *work)
{
    struct canvas canvas;
    struct sheet *sheet;
    struct style style = STYLE_DEFAULT;
    canvas_init(&canvas, COLUMNS, ROWS, NULL, isa, image->budget, work);
    assert_int_equal(sampler_paint(&canvas, image, sampling, work, &style.fill), 0);
    canvas_rect(&canvas, (struct rect){3, 2, COLUMNS - 1.5, ROWS}, 0, &style);
    assert_int_equal(canvas_finish(&canvas, &sheet), 0);
    return sheet;
}

static int compare_sets(void *budget, struct work *work)
{
    uint32_t seed = 12345;
    for (int round = 0; round < 32; round++) {
        struct image *image = random_image(budget, work, &seed);
        double scale = round & 16 ? 1 : exp2(random_below(&seed, 400) / 100.0 - 2);
        double angle = round & 1 ? random_below(&seed, 628) / 100.0 : 0, c = scale * cos(angle),
               s = scale * sin(angle);
        struct sampling sampling = {
            {c, s, -s, c, round & 8 ? 20 : 20.3, 11}, .repeat = round & 2, .nearest = round & 4};
        struct sheet *plain = draw(image, sampling, ISA_NONE, work);
        for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++) {
            if (!isa_supported(isa))
                continue;
            struct sheet *other = draw(image, sampling, isa, work);
            for (int i = 0; i < COLUMNS * ROWS; i++)
                assert_int_equal(sheet_pixel(plain, i % COLUMNS, i / COLUMNS),
                                 sheet_pixel(other, i % COLUMNS, i / COLUMNS));
            sheet_unref(other);
        }
        sheet_unref(plain);
        image_unref(image);
    }
    return 0;
}

static void scaled_turned_and_repeated_images_agree(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct pool *pool = pool_create(NULL, 1);
    assert_non_null(pool);
    assert_int_equal(pool_run(pool, compare_sets, &budget), 0);
    pool_destroy(pool);
    assert_int_equal(budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(scaled_turned_and_repeated_images_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
