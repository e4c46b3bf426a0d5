/* Every instruction set composes the same bits as the plain path. Small enough to run under emulation. */
#include <math.h>

#include "../core/testing.h"
#include "render/warp.h"

/* Premultiplied, and as often clear or opaque as neither. */
static uint32_t random_pixel(uint32_t *seed)
{
    int alpha = clamp_int(random_below(seed, 768) - 256, 0, 255);
    uint32_t pixel = (uint32_t)alpha;
    for (int k = 0; k < 3; k++)
        pixel = pixel << 8 | (uint32_t)random_below(seed, alpha + 1);
    return pixel;
}

static void paint_noise(const struct warp_picture *picture, struct box box, uint32_t *to, int stride)
{
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++) {
            uint32_t seed = ((uint32_t)x * 73856093 ^ (uint32_t)y * 19349663) | 1;
            to[(y - box.y0) * stride + x - box.x0] = random_pixel(&seed);
        }
}

static bool never_plain(const struct warp_picture *picture, struct box box, uint32_t *color)
{
    return false;
}

static void assert_blocks_equal(const uint32_t *a, const uint32_t *b, int width, int height)
{
    for (int y = 0; y < height; y++)
        assert_memory_equal(a + y * TILE_SIZE, b + y * TILE_SIZE, width * sizeof *a);
}

static void scaled_and_turned_pictures_agree(void **state)
{
    uint32_t seed = 12345, plain[TILE_PIXELS], other[TILE_PIXELS];
    for (int round = 0; round < 60; round++) {
        double scale = round % 5 ? exp2(random_below(&seed, 500) / 100.0 - 3) : 1;
        double angle = round % 2 ? random_below(&seed, 628) / 100.0 : 0;
        double c = scale * cos(angle), s = scale * sin(angle);
        struct warp warp;
        warp_init(&warp, &(struct matrix){c, s, -s, c, random_below(&seed, 100) / 10.0, 0.3},
                  (struct box){-900, -900, 900, 900});
        struct box box = {0, 0, 1 + random_below(&seed, TILE_SIZE), 1 + random_below(&seed, TILE_SIZE)};
        warp_paint(&warp, &(struct warp_picture){paint_noise, never_plain, ISA_NONE}, box, plain);
        for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++) {
            if (!isa_supported(isa))
                continue;
            warp_paint(&warp, &(struct warp_picture){paint_noise, never_plain, isa}, box, other);
            assert_blocks_equal(plain, other, box.x1, box.y1);
        }
    }
}

static void fades_and_tints_agree(void **state)
{
    uint32_t seed = 12345, from[2][TILE_PIXELS], plain[TILE_PIXELS], other[TILE_PIXELS];
    for (int i = 0; i < 2 * TILE_PIXELS; i++)
        from[i % 2][i / 2] = random_pixel(&seed);
    const struct render_kernels *reference = &render_kernels_none;
    for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++) {
        for (uint32_t share = 0; isa_supported(isa) && share <= WHOLE_SHARE; share++) {
            int width = 1 + random_below(&seed, TILE_SIZE), height = 1 + random_below(&seed, TILE_SIZE);
            reference->mix(plain, TILE_SIZE, from[0], from[1], width, height, share);
            ISA_SELECT(isa, render_kernels)->mix(other, TILE_SIZE, from[0], from[1], width, height, share);
            assert_blocks_equal(plain, other, width, height);
            uint32_t color = 0xff000000 | (uint32_t)random_below(&seed, 1 << 24);
            reference->tint(plain, TILE_SIZE, from[0], color, width, height, share);
            ISA_SELECT(isa, render_kernels)->tint(other, TILE_SIZE, from[0], color, width, height, share);
            assert_blocks_equal(plain, other, width, height);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scaled_and_turned_pictures_agree),
        cmocka_unit_test(fades_and_tints_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
