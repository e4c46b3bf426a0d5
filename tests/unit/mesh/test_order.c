/* Drawing from front to back, and skipping what is hidden, must not show. */
#include <math.h>
#include <stdlib.h>

#include "staging.h"

#define CARDS 2600

static struct prop plain_prop(const struct shape *shape, uint32_t color)
{
    struct prop prop = prop_of(shape, SHADING_UNLIT);
    for (int k = 0; k < 3; k++)
        prop.material.color[k] = (float)(color >> (16 - 8 * k) & 255) / 255;
    return prop;
}

/* Rectangles of whole pixels on a few levels. All touch one bin, which gets more than a lineup holds. */
static void cards_match_a_depth_buffer(void **state)
{
    struct shape square = shape_grid(1, 0.5F);
    struct prop *props = allocate(CARDS, sizeof *props);
    uint32_t *expected = allocate(PIXELS, sizeof *expected), seed = 7;
    int *levels = allocate(PIXELS, sizeof *levels);
    for (uint32_t i = 0; i < CARDS; i++) {
        const int limit = i % 100 ? 9 : 110, level = 1 + (int)(40 * random_unit(&seed));
        const int left = (int)(128 * random_unit(&seed)), top = (int)(128 * random_unit(&seed));
        const int width = 1 + (int)((float)limit * random_unit(&seed));
        const int height = 1 + (int)((float)limit * random_unit(&seed));
        props[i] = plain_prop(&square, i);
        prop_place(&props[i], (double[]){width, height, 1}, 0,
                   (double[]){left + (width - WIDTH) / 2.0, (HEIGHT - height) / 2.0 - top, level});
        for (int y = top; y < top + height; y++)
            for (int at = y * WIDTH + left; at < y * WIDTH + left + width; at++)
                if (level > levels[at]) {
                    levels[at] = level;
                    expected[at] = 0xff000000 | i;
                }
    }
    for (int samples = 1; samples <= 4; samples += 3) {
        struct stage stage = stage_of(props, CARDS, samples);
        stage.view.camera =
            (struct camera){.eye = {0, 0, 50}, .up = {0, 1, 0}, .ortho = HEIGHT, .near = 1, .far = 99};
        uint32_t *pixels = picture_of(&stage);
        assert_memory_equal(pixels, expected, PIXELS * sizeof *pixels);
        free(pixels);
    }
    free(levels);
    free(expected);
    free(props);
    shape_finish(&square);
}

/* The later instance is a part of the earlier. Its clusters are others, so some of them are drawn first. */
static void assert_the_earlier_shows(int cells, int samples, const enum alpha_mode alphas[2], double yaw)
{
    struct shape whole = shape_grid(cells, 4), part = whole;
    part.triangle_count = whole.triangle_count * 3 / 8;
    struct prop props[] = {plain_prop(&whole, 0xff0000), plain_prop(&part, 0x00ff00)};
    for (int i = 0; i < 2; i++) {
        props[i].material.alpha = alphas[i];
        prop_place(&props[i], (double[]){1, 1, 1}, yaw, (double[]){0, 0, 0});
    }
    struct stage both = stage_of(props, 2, samples), alone = stage_of(props, 1, samples);
    both.view.camera.eye[1] = alone.view.camera.eye[1] = -3;
    assert_alike(picture_of(&both), picture_of(&alone), INFINITY);
    shape_finish(&whole);
}

static void ties_go_to_the_earlier_instance(void **state)
{
    static const int cells[] = {2, 12, 45, 90}; /* large triangles, small ones, a mix, and specks */
    static const enum alpha_mode alphas[][2] = {{ALPHA_OPAQUE, ALPHA_OPAQUE},
                                                {ALPHA_MASK, ALPHA_OPAQUE},
                                                {ALPHA_OPAQUE, ALPHA_MASK},
                                                {ALPHA_OPAQUE, ALPHA_BLEND}};
    for (size_t i = 0; i < ARRAY_LENGTH(cells); i++)
        for (size_t k = 0; k < ARRAY_LENGTH(alphas); k++)
            for (int samples = 1; samples <= 4; samples += 3)
                assert_the_earlier_shows(cells[i], samples, alphas[k], k % 2 ? 0.5 : -0.6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_match_a_depth_buffer),
        cmocka_unit_test(ties_go_to_the_earlier_instance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
