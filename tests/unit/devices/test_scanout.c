/* Holds scanout_write to a plain copy, on every instruction set, at any alignment of rows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "output/output.h"

#include <cmocka.h>

enum { WIDTH = 150, HEIGHT = 70, MAX_PADDING = 20, MAX_STRIDE = 80, UNTOUCHED = 0xa5 };

static int below(int limit)
{
    return rand() % limit;
}

static void check_one_block(enum isa isa, const uint32_t *pixels)
{
    int pitch = (WIDTH + below(MAX_PADDING)) * 4;
    int width = 1 + below(64), height = 1 + below(64), stride = width + below(MAX_STRIDE - 64);
    struct box box =
        box_move((struct box){0, 0, width, height}, below(WIDTH - width + 1), below(HEIGHT - height + 1));
    size_t size = (size_t)pitch * HEIGHT;
    uint8_t *written = test_malloc(size), *expected = test_malloc(size);
    memset(written, UNTOUCHED, size);
    memset(expected, UNTOUCHED, size);

    for (int y = 0; y < height; y++)
        memcpy(expected + (box.y0 + y) * pitch + box.x0 * 4, pixels + y * stride, width * 4);
    scanout_write(&(struct scanout){.memory = written, .pitch = pitch, .isa = isa}, box, pixels, stride);

    assert_int_equal(memcmp(written, expected, size), 0);
    test_free(written);
    test_free(expected);
}

static void writes_the_box_and_nothing_else(void **state)
{
    uint32_t pixels[64 * MAX_STRIDE];
    srand(1);
    for (size_t i = 0; i < ARRAY_LENGTH(pixels); i++)
        pixels[i] = rand();
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        for (int round = 0; round < 1000 && isa_supported(isa); round++)
            check_one_block(isa, pixels + below(16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(writes_the_box_and_nothing_else)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
