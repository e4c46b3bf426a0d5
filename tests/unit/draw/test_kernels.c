/* Holds every instruction set's kernels to formulas. A stray access hits a guard page. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "draw/kernels.h"
#include "pixel/spans.h"
#include "random.h"

#include <cmocka.h>

/* The supported set after this one, or ISA_COUNT. */
static enum isa next_isa(enum isa isa)
{
    do
        isa++;
    while (isa < ISA_COUNT && !isa_supported(isa));
    return isa;
}

/* A whole number of pages of any size. */
#define ROOM 65536
#define ROOM_PIXELS (ROOM / (int)sizeof(uint32_t))

static uint32_t *guarded_create(void)
{
    char *memory = mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    assert_int_equal(mprotect(memory + ROOM, ROOM, PROT_READ | PROT_WRITE), 0);
    return (uint32_t *)(memory + ROOM);
}

static void guarded_destroy(uint32_t *room)
{
    munmap(room - ROOM_PIXELS, 3 * ROOM);
}

/* Runs of transparent and of opaque pixels, and some that are brighter than their alpha. */
static void scatter(uint32_t *pixels, int count, uint32_t *seed)
{
    int kind = 0;
    for (int i = 0; i < count; i++) {
        if (random_below(seed, 20) == 0)
            kind = random_below(seed, 4);
        uint32_t choices[] = {random_color(seed), 0, random_bits(seed) | 0xff000000, random_bits(seed)};
        pixels[i] = choices[kind];
    }
}

static uint32_t times(uint32_t a, uint32_t b)
{
    return (2 * a * b + 255) / 510;
}

static uint32_t blend(uint32_t above, uint32_t level, uint32_t below)
{
    uint32_t result = 0, rest = 255 - times(above >> 24, level);
    for (int shift = 0; shift < 32; shift += 8) {
        uint32_t sum = times(above >> shift & 255, level) + times(below >> shift & 255, rest);
        result |= (sum < 255 ? sum : 255) << shift;
    }
    return result;
}

enum span_op { FILL, OVER_COLOR, COPY, OVER, SPAN_OPS };

static void check_span(enum isa isa, enum span_op op, uint32_t *to_room, uint32_t *from_room, uint32_t *seed)
{
    int width = 1 + random_below(seed, 70), height = 1 + random_below(seed, 4);
    int stride = width + random_below(seed, 5), from_stride = width + random_below(seed, 5);
    int size = (height - 1) * stride + width, from_size = (height - 1) * from_stride + width;
    bool at_end = random_below(seed, 2);
    uint32_t *to = to_room + (at_end ? ROOM_PIXELS - size : 0);
    uint32_t *from = from_room + (at_end ? ROOM_PIXELS - from_size : 0);
    uint32_t color = random_color(seed), opacity = random_level(seed), expected[400];
    scatter(to, size, seed);
    scatter(from, from_size, seed);

    memcpy(expected, to, (size_t)size * sizeof *to);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            uint32_t old = to[y * stride + x], source = from[y * from_stride + x];
            uint32_t results[] = {color, blend(color, 255, old), source, blend(source, opacity, old)};
            expected[y * stride + x] = results[op];
        }
    }

    const struct span_kernels *spans = span_kernels_for(isa);
    if (op == FILL)
        spans->fill(to, stride, width, height, color);
    else if (op == OVER_COLOR)
        spans->over_color(to, stride, width, height, color);
    else if (op == COPY)
        spans->copy(to, stride, from, from_stride, width, height);
    else
        spans->over(to, stride, from, from_stride, width, height, opacity);
    assert_memory_equal(to, expected, (size_t)size * sizeof *to);
}

static void spans_follow_their_formulas(void **state)
{
    uint32_t *to = guarded_create(), *from = guarded_create(), seed = 1;
    for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
        for (int round = 0; round < 4000; round++)
            check_span(isa, round % SPAN_OPS, to, from, &seed);
    }
    guarded_destroy(to);
    guarded_destroy(from);
}

static void every_product_is_rounded_to_nearest(void **state)
{
    uint32_t ramp[256], result[256];
    for (uint32_t i = 0; i < 256; i++)
        ramp[i] = i * 0x01010101;
    for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
        for (uint32_t opacity = 0; opacity < 256; opacity++) {
            memset(result, 0, sizeof result);
            span_kernels_for(isa)->over(result, 256, ramp, 256, 256, 1, opacity);
            for (uint32_t i = 0; i < 256; i++)
                assert_int_equal(result[i], times(i, opacity) * 0x01010101);
        }
    }
}

static uint32_t level_at(const struct mask *mask, int pixel)
{
    int row = pixel / TILE_SIZE, bit = 1 << (pixel % TILE_SIZE / RUN_LENGTH);
    assert_false(mask->full.rows[row] & mask->partial.rows[row]);
    return mask->full.rows[row] & bit ? 255 : mask->partial.rows[row] & bit ? mask->levels[pixel] : 0;
}

static void random_mask(struct mask *mask, uint32_t *seed)
{
    int y0 = random_below(seed, 2) * random_below(seed, 30), y1 = 64 - random_below(seed, 2) * 13;
    mask_begin(mask, y0, y1);
    for (int y = y0; y < y1; y++) {
        mask->full.rows[y] = (uint8_t)random_bits(seed);
        mask->partial.rows[y] = (uint8_t)random_bits(seed) & ~mask->full.rows[y];
    }
    for (int i = 0; i < TILE_PIXELS; i++)
        mask->levels[i] = (uint8_t)random_level(seed);
}

static void masks_blend_and_intersect_by_formula(void **state)
{
    uint32_t *room = guarded_create(), seed = 2, expected[TILE_PIXELS];
    struct mask mask, clip;
    for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
        for (int round = 0; round < 40; round++) {
            uint32_t *pixels = room + (round % 2 ? ROOM_PIXELS - TILE_PIXELS : 0),
                     color = random_color(&seed);
            scatter(pixels, TILE_PIXELS, &seed);
            random_mask(&mask, &seed);
            random_mask(&clip, &seed);
            for (int i = 0; i < TILE_PIXELS; i++)
                expected[i] = blend(color, times(level_at(&mask, i), level_at(&clip, i)), pixels[i]);
            mask_intersect(&mask, &clip);
            draw_kernels_for(isa)->over_color(pixels, &mask, color);
            assert_memory_equal(pixels, expected, sizeof expected);
        }
    }
    guarded_destroy(room);
}

static void masks_keep_given_levels(void **state)
{
    uint32_t seed = 6;
    uint8_t levels[TILE_PIXELS];
    struct mask mask;
    for (int i = 0; i < TILE_PIXELS; i += 4)
        memset(levels + i, (int)random_level(&seed), 4);
    for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
        draw_kernels_for(isa)->from_levels(&mask, levels, TILE_SIZE, 3, 60);
        for (int i = 0; i < TILE_PIXELS; i++)
            assert_int_equal(level_at(&mask, i), i >= 3 * TILE_SIZE && i < 60 * TILE_SIZE ? levels[i] : 0);
    }
}

static uint32_t level_of_area(uint32_t sum, bool even_odd)
{
    double area = fabs((int32_t)sum / (double)(1 << AREA_SHIFT));
    return (uint32_t)lround(255 * (even_odd ? fabs(remainder(area, 2)) : fmin(area, 1)));
}

/* Whole windings leave full and clear stretches, and fractions leave partial ones. */
static void random_deltas(struct scanner *scan, uint32_t *expected, uint32_t *seed)
{
    int rarity = 2 + random_below(seed, 100);
    for (int y = 0; y < TILE_SIZE; y++) {
        uint32_t sum = scan->sums[y] = (uint32_t)(random_below(seed, 9) - 4) << (AREA_SHIFT - 1);
        for (int i = y * TILE_SIZE; i < (y + 1) * TILE_SIZE; i++) {
            if (random_below(seed, rarity) == 0) {
                uint32_t next = (uint32_t)(random_below(seed, 7) - 3) << AREA_SHIFT;
                next += random_below(seed, 2) ? random_bits(seed) % (1 << AREA_SHIFT) : 0;
                scan->deltas[i] = next - sum;
                scan->marks[i / RUN_LENGTH] = 1;
                sum = next;
            }
            expected[i] = level_of_area(sum, scan->even_odd);
        }
    }
}

static void sweeping_sums_deltas_and_clears_them(void **state)
{
    uint32_t *deltas = guarded_create(), *marks = guarded_create(), seed = 3, expected[TILE_PIXELS];
    static const uint32_t zeros[ROOM_PIXELS];
    struct mask mask;
    for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
        for (int round = 0; round < 60; round++) {
            struct scanner scan = {deltas + ROOM_PIXELS - TILE_PIXELS,
                                   (uint8_t *)(marks + ROOM_PIXELS) - TILE_PIXELS / RUN_LENGTH,
                                   .stride = TILE_SIZE, .y1 = TILE_SIZE, .even_odd = round % 2};
            random_deltas(&scan, expected, &seed);
            draw_kernels_for(isa)->sweep(&mask, &scan, 0);
            for (int i = 0; i < TILE_PIXELS; i++)
                assert_int_equal(level_at(&mask, i), expected[i]);
            assert_memory_equal(deltas, zeros, ROOM);
            assert_memory_equal(marks, zeros, ROOM);
        }
    }
    guarded_destroy(deltas);
    guarded_destroy(marks);
}

/* The part of a pixel within `radius` of the core, by integrating thin strips along the longer way round. */
static double area_within(struct box core, double radius, int x, int y)
{
    struct rect rect = {core.x0 / 256.0, core.y0 / 256.0, core.x1 / 256.0, core.y1 / 256.0};
    double dx = fmax(0, fmax(rect.x0 - x - 0.5, x + 0.5 - rect.x1));
    double dy = fmax(0, fmax(rect.y0 - y - 0.5, y + 0.5 - rect.y1));
    if (fabs(hypot(dx, dy) - radius) > 1)
        return hypot(dx, dy) < radius;
    if (dy > dx)
        return area_within((struct box){core.y0, core.x0, core.y1, core.x1}, radius, y, x);

    double area = 0;
    for (int strip = 0; strip < 32; strip++) {
        double at = y + (strip + 0.5) / 32, off = fmax(0, fmax(rect.y0 - at, at - rect.y1));
        double reach = sqrt(fmax(0, radius * radius - off * off));
        area += fmax(0, fmin(x + 1, rect.x1 + reach) - fmax(x, rect.x0 - reach)) / 32;
    }
    return area;
}

static struct round_box random_round_box(uint32_t *seed)
{
    double outer =
        ROUND_MIN_RADIUS * pow(ROUND_MAX_RADIUS / ROUND_MIN_RADIUS, pow(random_between(seed, 0, 1), 3));
    double angle = random_between(seed, 0, 2 * M_PI);
    int x = fixed_from(32 + outer * cos(angle)), y = fixed_from(32 + outer * sin(angle));
    int width = random_below(seed, 2) * random_below(seed, 5000);
    int height = random_below(seed, 2) * random_below(seed, 5000);
    double inner = random_below(seed, 2) * fmax(ROUND_MIN_RADIUS, outer - random_between(seed, 0, 30));
    return (struct round_box){{x, y, x + width, y + height}, (float)outer, (float)inner};
}

static void round_boxes_cover_their_true_area(void **state)
{
    uint32_t seed = 4;
    struct mask reference, mask;
    for (int round = 0; round < 200; round++) {
        struct round_box shape = random_round_box(&seed);
        draw_kernels_for(ISA_NONE)->round_box(&reference, &shape, 0, TILE_SIZE);
        for (int i = 0; i < TILE_PIXELS; i++) {
            double area = area_within(shape.core, shape.outer, i % TILE_SIZE, i / TILE_SIZE);
            if (shape.inner > 0)
                area -= area_within(shape.core, shape.inner, i % TILE_SIZE, i / TILE_SIZE);
            assert_in_range(labs(lround(area * 255) - (long)level_at(&reference, i)), 0, 6);
        }
        for (enum isa isa = ISA_NONE; isa < ISA_COUNT; isa = next_isa(isa)) {
            int y0 = random_below(&seed, 20), y1 = TILE_SIZE - random_below(&seed, 20);
            draw_kernels_for(isa)->round_box(&mask, &shape, y0, y1);
            for (int i = 0; i < TILE_PIXELS; i++) {
                bool asked = i >= y0 * TILE_SIZE && i < y1 * TILE_SIZE;
                assert_int_equal(level_at(&mask, i), asked ? level_at(&reference, i) : 0);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_follow_their_formulas),
        cmocka_unit_test(every_product_is_rounded_to_nearest),
        cmocka_unit_test(masks_blend_and_intersect_by_formula),
        cmocka_unit_test(masks_keep_given_levels),
        cmocka_unit_test(sweeping_sums_deltas_and_clears_them),
        cmocka_unit_test(round_boxes_cover_their_true_area),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
