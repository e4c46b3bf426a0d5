/* Blends, shaders, gradients and floods: held to plain references, on every instruction set. */
#include "draw/blend.h"
#include "draw/flood.h"
#include "draw/gradient.h"
#include "easel.h"

#define BLENDS (BLEND_SCREEN + 1)
#define MOST_STOPS 40

/* Every pixel is premultiplied, and a cell is marked opaque if and only if it is. */
static void assert_sound(const struct sheet *sheet)
{
    struct box all = {0, 0, WIDTH, HEIGHT}, cells = tile_span(all);
    for (int i = 0; i < cells.x1 * cells.y1; i++) {
        struct box part = box_intersect(all, tile_box(i % cells.x1, i / cells.x1));
        bool opaque = true;
        for (int k = 0; k < box_width(part) * box_height(part); k++) {
            uint32_t pixel = sheet_pixel(sheet, part.x0 + k % box_width(part), part.y0 + k / box_width(part));
            uint32_t alpha = pixel >> 24;
            if ((pixel >> 16 & 255) > alpha || (pixel >> 8 & 255) > alpha || (pixel & 255) > alpha)
                fail_msg("%08x is not premultiplied", pixel);
            opaque &= alpha == 255;
        }
        struct cell cell = sheet_peek(sheet, i % cells.x1, i / cells.x1);
        assert_true(!cell.tile || (cell.kind == CELL_OPAQUE) == opaque);
    }
}

static uint32_t mask_level(const struct mask *mask, int index)
{
    int row = index / TILE_SIZE, run = index % TILE_SIZE / RUN_LENGTH;
    return mask->full.rows[row] >> run & 1      ? 255
           : mask->partial.rows[row] >> run & 1 ? mask->levels[index]
                                                : 0;
}

static void check_blend_kernels(const struct mask *mask, const struct coat *coat, const uint32_t *below)
{
    static uint32_t expected[TILE_PIXELS], pixels[TILE_PIXELS];
    for (int i = 0; i < TILE_PIXELS; i++) {
        uint32_t above = coat->colors ? pixel_scale(coat->colors[i], coat->color >> 24) : coat->color;
        expected[i] = pixel_blend(coat->blend, above, mask_level(mask, i), below[i]);
        assert_true(mask_level(mask, i) > 0 || expected[i] == below[i]);
    }
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        memcpy(pixels, below, sizeof pixels);
        blend_kernels_for(isa)->apply(pixels, mask, coat);
        assert_memory_equal(pixels, expected, sizeof pixels);
    }
}

static void blend_kernels_match_the_reference(void **state)
{
    static uint32_t colors[TILE_PIXELS], below[TILE_PIXELS];
    static struct mask mask;
    uint32_t seed = 1;
    for (int round = 0; round < 20 * BLENDS; round++) {
        for (int i = 0; i < TILE_PIXELS; i++) {
            colors[i] = random_color(&seed);
            below[i] = random_color(&seed);
            mask.levels[i] = (uint8_t)random_level(&seed);
        }
        for (int y = 0; y < TILE_SIZE; y++) {
            mask.full.rows[y] = (uint8_t)random_below(&seed, 256);
            mask.partial.rows[y] = (uint8_t)(random_below(&seed, 256) & ~mask.full.rows[y]);
        }
        struct coat coat = {random_below(&seed, 2) ? colors : NULL, random_color(&seed), round % BLENDS, 0,
                            MASK_WORDS};
        check_blend_kernels(&mask, &coat, below);
    }
}

static struct point random_point(uint32_t *seed)
{
    double margin = random_below(seed, 20) ? 30 : 1e9;
    double x = random_between(seed, -margin, WIDTH + margin),
           y = random_between(seed, -margin, HEIGHT + margin);
    return random_below(seed, 2) ? (struct point){floor(x), floor(y)} : (struct point){x, y};
}

static struct rect random_rect(uint32_t *seed)
{
    struct point a = random_point(seed), b = random_point(seed);
    if (random_below(seed, 6) == 0)
        return (struct rect){0, 0, WIDTH, HEIGHT};
    return (struct rect){fmin(a.x, b.x), fmin(a.y, b.y), fmax(a.x, b.x), fmax(a.y, b.y)};
}

static struct paint random_paint(struct canvas *canvas, uint32_t *seed)
{
    if (random_below(seed, 3) == 0)
        return paint_of_color(random_color(seed));
    struct stop stops[MOST_STOPS];
    size_t count = random_below(seed, 2) ? 2 : 1 + (size_t)random_below(seed, MOST_STOPS);
    bool opaque = random_below(seed, 2);
    double offset = 0;
    for (size_t i = 0; i < count; i++) {
        offset = fmin(1, offset + (random_below(seed, 4) ? random_between(seed, 0, 2.0 / (double)count) : 0));
        stops[i].offset = offset;
        for (int k = 0; k < 4; k++)
            stops[i].rgba[k] = k == 3 && opaque ? 1 : (float)random_level(seed) / 255;
    }
    struct gradient gradient = {random_below(seed, 3), random_point(seed), random_point(seed), stops, count};
    if (random_below(seed, 10) == 0)
        gradient.axis = point_scale(gradient.axis, pow(10, -random_below(seed, 200)));
    struct paint paint = {0};
    gradient_paint(canvas, &gradient, &MATRIX_IDENTITY, &paint);
    return paint;
}

static void draw_random(struct canvas *canvas, const struct picture *picture)
{
    uint32_t seed = picture->seed;
    for (int i = 0; i < 8; i++) {
        struct style style = STYLE_DEFAULT;
        style.fill = random_paint(canvas, &seed);
        if (random_below(&seed, 3) == 0)
            style.stroke = random_paint(canvas, &seed);
        style.width = 9;
        style.opacity = random_below(&seed, 2) ? 1 : random_between(&seed, 0, 1);
        style.blend = random_below(&seed, BLENDS);
        int kind = random_below(&seed, 6);
        struct point point = random_point(&seed);
        if (kind == 0)
            canvas_circle(canvas, point, random_between(&seed, 1, 150), &style);
        else if (kind == 1)
            canvas_line(canvas, point, random_point(&seed), &style);
        else if (kind == 2)
            flood_fill(canvas, (int)point.x, (int)point.y, (uint8_t)random_level(&seed), &style);
        else
            canvas_rect(canvas, random_rect(&seed), 0, &style);
    }
}

static void every_set_and_thread_count_gives_the_same_sound_bits(void **state)
{
    struct sheet *base = NULL;
    for (uint32_t seed = 1; seed <= 18; seed++) {
        struct picture picture = {draw_random, base, seed * 7919};
        struct sheet *expected = render(*state, picture);
        assert_sound(expected);
        for (picture.isa = 0, picture.threaded = true; picture.isa < ISA_COUNT; picture.isa++) {
            if (!isa_supported(picture.isa))
                continue;
            struct sheet *sheet = render(*state, picture);
            assert_sheets_equal(sheet, expected);
            sheet_unref(sheet);
        }
        sheet_unref(base);
        base = expected;
    }
    sheet_unref(base);
}

/* A picture as large as the sheet. It spoils the rest of the tile, as a shader may. */
struct noise {
    struct shader shader;
    uint32_t pixels[HEIGHT][WIDTH];
};

static const uint32_t *lend_noise(const struct shader *shader, struct box pixels, int *stride)
{
    *stride = WIDTH;
    return &container_of(shader, struct noise, shader)->pixels[pixels.y0][pixels.x0];
}

static void shade_noise(const struct shader *shader, struct box pixels, uint32_t *tile)
{
    const struct noise *noise = container_of(shader, struct noise, shader);
    memset(tile, 0x7f, TILE_PIXELS * sizeof *tile);
    for (int y = pixels.y0; y < pixels.y1; y++)
        for (int x = pixels.x0; x < pixels.x1; x++)
            tile[y % TILE_SIZE * TILE_SIZE + x % TILE_SIZE] = noise->pixels[y][x];
}

static void draw_rect(struct canvas *canvas, const struct picture *picture)
{
    canvas_rect(canvas, picture->rect, 0, &picture->style);
}

static void assert_blended(const struct sheet *sheet, const struct picture *picture,
                           const struct sheet *coverage, const struct noise *noise)
{
    struct paint paint = picture->style.fill;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            uint32_t above = paint.shader == &noise->shader
                                 ? pixel_scale(noise->pixels[y][x], paint.color >> 24)
                                 : paint.color;
            uint32_t expected = pixel_blend(picture->style.blend, above, sheet_pixel(coverage, x, y) >> 24,
                                            sheet_pixel(picture->base, x, y));
            if (sheet_pixel(sheet, x, y) != expected)
                fail_msg("%d,%d: %08x is not %08x", x, y, sheet_pixel(sheet, x, y), expected);
        }
    }
}

/* Whole cells, lent rows, boxes and masks each take their own short cut. */
static void every_short_cut_matches_the_reference(void **state)
{
    static struct noise noise;
    struct sheet *base = NULL;
    uint32_t seed = 3;
    for (int round = 0; round < 200; round++) {
        bool opaque = random_below(&seed, 2);
        noise.shader = (struct shader){shade_noise, opaque, random_below(&seed, 2) ? lend_noise : NULL};
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            noise.pixels[i / WIDTH][i % WIDTH] =
                opaque ? random_bits(&seed) | 0xff000000 : random_color(&seed);

        struct picture picture = {draw_rect, .isa = isa_best(), .style = STYLE_DEFAULT,
                                  .rect = random_rect(&seed)};
        picture.style.fill.color = UINT32_MAX;
        struct sheet *coverage = render(*state, picture);
        picture.base = base;
        picture.style.blend = random_below(&seed, BLENDS);
        picture.style.fill = paint_of_color(random_color(&seed));
        if (random_below(&seed, 2))
            picture.style.fill = paint_fade((struct paint){UINT32_MAX, &noise.shader}, random_level(&seed));
        struct sheet *sheet = render(*state, picture);
        assert_blended(sheet, &picture, coverage, &noise);
        assert_sound(sheet);
        sheet_unref(coverage);
        sheet_unref(base);
        base = sheet;
    }
    sheet_unref(base);
}

static void draw_solid(struct canvas *canvas, const struct picture *picture)
{
    struct style style = STYLE_DEFAULT;
    for (style.blend = 0; style.blend <= BLEND_SCREEN; style.blend++) {
        style.fill.color = 0x80402010 + (uint32_t)style.blend;
        canvas_rect(canvas, (struct rect){0, 0, WIDTH, HEIGHT}, 0, &style);
        flood_fill(canvas, 70, 70, 0, &style);
    }
}

static void solid_cells_stay_solid(void **state)
{
    struct rig *rig = *state;
    rig->budget.limit = 4 * sizeof(struct tile);
    struct sheet *sheet = render(rig, (struct picture){draw_solid});
    rig->budget.limit = SIZE_MAX;
    for (int i = 0; i < box_width(sheet->extent) * box_height(sheet->extent); i++)
        assert_int_equal(sheet->cells[i].kind, CELL_SOLID);
    sheet_unref(sheet);
}

static void draw_floods(struct canvas *canvas, const struct picture *picture)
{
    uint32_t seed = 5;
    struct style style = STYLE_DEFAULT;
    for (int i = 0; i < 3; i++) {
        style.fill = random_paint(canvas, &seed);
        flood_fill(canvas, 100, 75, 200, &style);
    }
}

static void a_refused_allocation_leaks_nothing(void **state)
{
    struct rig *rig = *state;
    struct sheet *base = render(rig, (struct picture){draw_random, .seed = 7919});
    size_t used = rig->budget.used;
    struct picture picture = {draw_floods, base, .isa = isa_best()};
    int error = -ENOMEM;
    for (size_t room = 0; error; room += 50 + room / 16) {
        assert_int_equal(error, -ENOMEM);
        assert_int_equal(rig->budget.used, used);
        rig->budget.limit = used + room;
        error = try_render(rig, &picture);
    }
    rig->budget.limit = SIZE_MAX;
    struct sheet *expected = render(rig, picture);
    assert_sheets_equal(picture.sheet, expected);
    sheet_unref(expected);
    sheet_unref(picture.sheet);
    sheet_unref(base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blend_kernels_match_the_reference),
        TEST(every_set_and_thread_count_gives_the_same_sound_bits),
        TEST(every_short_cut_matches_the_reference),
        TEST(solid_cells_stay_solid),
        TEST(a_refused_allocation_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
