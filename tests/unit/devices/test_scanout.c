/* Holds scanout_write to formulas, for every format, rotation and instruction set, between guard pages. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/output.h"

#include <cmocka.h>

enum { MAX_SIDE = 90, UNTOUCHED = 0xa5 };

/* Each format's bits from the highest down, as drm_fourcc.h describes them. */
static const struct layout {
    const char *name, *bits;
} layouts[] = {
    {"XRGB8888", "xxxxxxxxrrrrrrrrggggggggbbbbbbbb"},
    {"XBGR8888", "xxxxxxxxbbbbbbbbggggggggrrrrrrrr"},
    {"ARGB8888", "aaaaaaaarrrrrrrrggggggggbbbbbbbb"},
    {"ABGR8888", "aaaaaaaabbbbbbbbggggggggrrrrrrrr"},
    {"RGBX8888", "rrrrrrrrggggggggbbbbbbbbxxxxxxxx"},
    {"BGRX8888", "bbbbbbbbggggggggrrrrrrrrxxxxxxxx"},
    {"RGB888", "rrrrrrrrggggggggbbbbbbbb"},
    {"BGR888", "bbbbbbbbggggggggrrrrrrrr"},
    {"RGB565", "rrrrrggggggbbbbb"},
    {"BGR565", "bbbbbggggggrrrrr"},
    {"XRGB1555", "xrrrrrgggggbbbbb"},
    {"XBGR1555", "xbbbbbgggggrrrrr"},
    {"C8", "rrrgggbb"},
};

static int below(int limit)
{
    return rand() % limit;
}

static uint32_t mask_of(const struct layout *layout, char letter)
{
    uint32_t mask = 0;
    for (const char *bit = layout->bits; *bit; bit++)
        mask = mask << 1 | (*bit == letter);
    return mask;
}

/* From 0 to 63, by the matrix's recursive definition. */
static int bayer(int x, int y)
{
    static const int corner[2][2] = {{0, 2}, {3, 1}};
    return 16 * corner[y & 1][x & 1] + 4 * corner[y >> 1 & 1][x >> 1 & 1] + corner[y >> 2 & 1][x >> 2 & 1];
}

/* The 8 bits that a display makes of a level. */
static int widen(int level, int bits)
{
    int value = 0;
    for (int i = 0; i < 8; i++)
        value = value << 1 | (level >> (bits - 1 - i % bits) & 1);
    return value;
}

static uint32_t expected_word(const struct layout *layout, uint32_t pixel, int dimming, int x, int y)
{
    uint32_t word = mask_of(layout, 'a');
    for (int i = 0; i < 3; i++) {
        uint32_t mask = mask_of(layout, "bgr"[i]);
        int levels = 1 << __builtin_popcount(mask), step = 256 / levels;
        int value = (int)((pixel >> 8 * i & 255) * (1 - dimming / 256.0) + 0.5);
        int shrunk = value - value / levels;
        uint32_t level = (uint32_t)((double)shrunk / step + (bayer(x, y) + 0.5) / 64);
        word |= level << __builtin_ctz(mask);
    }
    return word;
}

static uint32_t word_at(const uint8_t *memory, int bytes)
{
    uint32_t word = 0;
    for (int i = 0; i < bytes; i++)
        word |= (uint32_t)memory[i] << 8 * i;
    return word;
}

/* Memory that touches a guard page at one end or the other. */
struct guarded {
    uint8_t *mapping, *memory;
    size_t mapped;
};

static struct guarded guard(size_t size)
{
    size_t page = getpagesize(), inner = (size + page - 1) / page * page;
    struct guarded made = {.mapped = inner + 2 * page};
    made.mapping = mmap(NULL, made.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(made.mapping + page, inner, PROT_READ | PROT_WRITE), 0);
    made.memory = made.mapping + page + (below(2) ? inner - size : 0);
    return made;
}

/* Turns a point back by quarters, from the memory to the upright picture. */
static void make_upright(const struct scanout *scanout, int *x, int *y)
{
    int width = scanout->width, height = scanout->height;
    for (int left = scanout->rotation; left > 0; left -= 90) {
        int old_x = *x, old_width = width;
        *x = *y;
        *y = width - 1 - old_x;
        width = height;
        height = old_width;
    }
}

static void check_memory(const struct layout *layout, const struct scanout *scanout, size_t size,
                         struct box box, const uint32_t *pixels, int stride)
{
    int bytes = (int)strlen(layout->bits) / 8;
    uint32_t used = ~mask_of(layout, 'x');
    struct box written = {0};
    for (int y = 0; y < scanout->height; y++) {
        for (int x = 0; x < scanout->width; x++) {
            int u = x, v = y;
            make_upright(scanout, &u, &v);
            if (!box_has(box, u, v))
                continue;
            uint8_t *at = scanout->memory + y * scanout->pitch + x * bytes;
            uint32_t pixel = pixels[(v - box.y0) * stride + u - box.x0];
            assert_int_equal(word_at(at, bytes) & used, expected_word(layout, pixel, scanout->dimming, x, y));
            memset(at, UNTOUCHED, bytes);
            written = box_union(written, (struct box){x, y, x + 1, y + 1});
        }
    }
    assert_true(box_equal(written, scanout_place(scanout, box)));
    assert_true(scanout->memory[0] == UNTOUCHED &&
                memcmp(scanout->memory, scanout->memory + 1, size - 1) == 0);
}

static void check_one_block(const struct layout *layout, enum isa isa, int rotation)
{
    int width = below(4) ? 1 + below(64) : 64, height = below(4) ? 1 + below(64) : 64;
    int spare_x = below(3) ? below(MAX_SIDE - 64) : 0, spare_y = below(3) ? below(MAX_SIDE - 64) : 0;
    struct box box = box_move((struct box){0, 0, width, height}, below(spare_x + 1), below(spare_y + 1));
    struct scanout scanout = {
        .format = format_by_name(layout->name),
        .width = rotation % 180 ? height + spare_y : width + spare_x,
        .height = rotation % 180 ? width + spare_x : height + spare_y,
        .rotation = rotation,
        .dimming = below(2) ? 0 : below(SCANOUT_BLACK + 1),
        .isa = isa,
    };
    int row = scanout.width * scanout.format->bytes, stride = width + below(9);
    scanout.pitch = row + below(20) * (scanout.format->bytes == 4 ? 4 : 1);
    size_t size = (scanout.height - 1) * scanout.pitch + row, count = (height - 1) * stride + width;
    struct guarded target = guard(size), source = guard(count * 4);
    uint32_t *pixels = (uint32_t *)source.memory;
    for (size_t i = 0; i < count; i++)
        pixels[i] = (uint32_t)rand() << 8 ^ rand();
    scanout.memory = memset(target.memory, UNTOUCHED, size);

    scanout_write(&scanout, box, pixels, stride);
    check_memory(layout, &scanout, size, box, pixels, stride);
    munmap(target.mapping, target.mapped);
    munmap(source.mapping, source.mapped);
}

static void writes_the_box_and_nothing_else(void **state)
{
    srand(1);
    assert_null(format_at(ARRAY_LENGTH(layouts)));
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        for (size_t i = 0; i < ARRAY_LENGTH(layouts) && isa_supported(isa); i++)
            for (int round = 0; round < 40; round++)
                check_one_block(&layouts[i], isa, round % 4 * 90);
}

/* What a display shows of one channel of an 8x8 patch of grey. */
struct patch {
    int lowest, highest;
    double mean;
};

static struct patch show_grey(const struct layout *layout, char letter, uint32_t grey)
{
    uint32_t pixels[64], memory[64], mask = mask_of(layout, letter);
    for (int i = 0; i < 64; i++)
        pixels[i] = grey * 0x010101;
    const struct format *format = format_by_name(layout->name);
    struct scanout scanout = {
        .memory = (uint8_t *)memory, .pitch = 8 * format->bytes, .format = format, .isa = isa_best()};
    scanout_write(&scanout, (struct box){0, 0, 8, 8}, pixels, 8);
    struct patch patch = {.lowest = 255};
    for (int i = 0; i < 64; i++) {
        uint32_t word = word_at(scanout.memory + i * format->bytes, format->bytes);
        int shown = widen((int)((word & mask) >> __builtin_ctz(mask)), __builtin_popcount(mask));
        patch = (struct patch){min_int(patch.lowest, shown), max_int(patch.highest, shown),
                               patch.mean + shown / 64.0};
    }
    return patch;
}

static void dithering_keeps_the_mean_and_leaves_exact_colours_flat(void **state)
{
    for (size_t i = 0; i < 3 * ARRAY_LENGTH(layouts); i++) {
        const struct layout *layout = &layouts[i / 3];
        char letter = "rgb"[i % 3];
        int bits = __builtin_popcount(mask_of(layout, letter));
        for (int grey = 0; grey < 256; grey++) {
            struct patch patch = show_grey(layout, letter, grey);
            assert_true(patch.mean > grey - 1.5 && patch.mean < grey + 1.5);
            assert_in_range(patch.highest - patch.lowest, 0, 255 / ((1 << bits) - 1) + 1);
            if (widen(grey >> (8 - bits), bits) == grey)
                assert_true(patch.lowest == grey && patch.highest == grey);
        }
    }
}

static void the_palette_shows_an_index_as_its_bits_say(void **state)
{
    uint16_t red[FORMAT_PALETTE_SIZE], green[FORMAT_PALETTE_SIZE], blue[FORMAT_PALETTE_SIZE];
    format_palette(red, green, blue);
    for (int i = 0; i < FORMAT_PALETTE_SIZE; i++) {
        assert_int_equal(red[i] >> 8, widen(i >> 5, 3));
        assert_int_equal(green[i] >> 8, widen(i >> 2 & 7, 3));
        assert_int_equal(blue[i], (i & 3) * 0x5555);
    }
}

static void formats_are_found_by_name_and_fourcc(void **state)
{
    assert_ptr_equal(format_by_name("rgb565"), format_by_fourcc(word_at((const uint8_t *)"RG16", 4)));
    assert_string_equal(format_by_name("Rgb555")->name, "XRGB1555");
    assert_string_equal(format_by_name("BGR555")->name, "XBGR1555");
    assert_null(format_by_name(""));
    assert_null(format_by_name("RGB5650"));
    assert_null(format_by_fourcc(0));
    assert_memory_equal(format_names(), "XRGB8888, XBGR8888, ", 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_the_box_and_nothing_else),
        cmocka_unit_test(dithering_keeps_the_mean_and_leaves_exact_colours_flat),
        cmocka_unit_test(the_palette_shows_an_index_as_its_bits_say),
        cmocka_unit_test(formats_are_found_by_name_and_fourcc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
