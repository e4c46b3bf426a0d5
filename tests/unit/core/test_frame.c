/* Whole frames on several threads: what reaches the scan-out buffer, and which tiles count as unchanged. */
#include <string.h>

#include "pixel/spans.h"
#include "render/damage.h"
#include "render/frame.h"
#include "testing.h"

enum { WIDTH = 700, HEIGHT = 600, TILES = 11 * 10, MOST_ITEMS = 100 };

static const struct box whole = {0, 0, WIDTH, HEIGHT};

static struct stack *scatter_squares(struct budget *budget, int count, uint32_t *seed)
{
    struct stack *stack = test_calloc(1, sizeof *stack + MOST_ITEMS * sizeof(struct stack_item));
    *stack = (struct stack){whole, whole, .count = count};
    for (int i = 0; i < count; i++) {
        int x = random_below(seed, WIDTH), y = random_below(seed, HEIGHT);
        struct sheet *sheet = sheet_create(budget, TILE_SIZE, TILE_SIZE, NULL, tile_box(0, 0));
        cell_fill(sheet->cells, pixel_scale(0xff000000 | *seed, i % 2 ? 255 : 100));
        struct box box = box_intersect(box_move(tile_box(0, 0), x, y), whole);
        stack->items[i] = (struct stack_item){.sheet = sheet, .x = x, .y = y, .box = box, .amount = 255};
    }
    return stack;
}

static int paint(void *frame, struct work *work)
{
    return frame_paint(frame, work);
}

static void check_frame(struct pool *pool, const struct stack *stack, struct box area, bool slight)
{
    static uint32_t screen[HEIGHT][WIDTH], expected[HEIGHT][WIDTH];
    memset(screen, 0, sizeof screen);
    memset(expected, 0, sizeof expected);
    for (int i = 0; i < stack->count; i++) {
        struct box part = box_intersect(stack->items[i].box, area);
        for (int y = part.y0; y < part.y1; y++)
            for (int x = part.x0; x < part.x1; x++)
                expected[y][x] = pixel_over(stack->items[i].sheet->cells[0].color, expected[y][x]);
    }

    struct damage damage;
    struct box boxes[TILES];
    assert_int_equal(damage_init(&damage, whole), 0);
    damage_add(&damage, area);
    struct scanout scanout = {.memory = (uint8_t *)screen,
                              .pitch = sizeof *screen,
                              .format = format_at(0),
                              .width = WIDTH,
                              .height = HEIGHT,
                              .isa = isa_best()};
    struct frame frame = {stack, isa_best(), scanout, boxes, damage_list_tiles(&damage, boxes)};
    damage_finish(&damage);

    assert_int_equal(frame_paint_if_slight(&frame), slight);
    if (!slight)
        assert_int_equal(pool_run(pool, paint, &frame), 0);
    assert_true(memcmp(screen, expected, sizeof screen) == 0);
}

static void every_damaged_pixel_is_painted_and_no_other(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct pool *pool = pool_create(NULL, 3);
    uint32_t seed = 99;
    for (int count = 4; count <= MOST_ITEMS; count += 48) {
        struct stack *stack = scatter_squares(&budget, count, &seed);
        check_frame(pool, stack, whole, false);
        check_frame(pool, stack, (struct box){70, 3, 650, 555}, false);
        check_frame(pool, stack, stack->items[1].box, count == 4);
        for (int i = 0; i < count; i++)
            sheet_unref(stack->items[i].sheet);
        test_free(stack);
    }
    pool_destroy(pool);
}

static int share_equal(void *data, struct work *work)
{
    struct sheet **sheets = data;
    return sheet_share_equal(sheets[1], sheets[0], work);
}

static void of_many_tiles_exactly_the_equal_ones_are_shared(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct sheet *sheets[2];
    for (int i = 0; i < 2; i++) {
        sheets[i] = sheet_create(&budget, WIDTH, HEIGHT, NULL, whole);
        for (int tile = 0; tile < TILES; tile++) {
            uint32_t *pixels = cell_edit(&sheets[i]->cells[tile], &budget);
            pixels[tile % 24 * TILE_SIZE + tile % 60] = i && tile % 3 ? 1 : 2;
        }
    }
    struct pool *pool = pool_create(NULL, 3);
    assert_int_equal(pool_run(pool, share_equal, sheets), 0);
    pool_destroy(pool);
    for (int tile = 0; tile < TILES; tile++)
        assert_int_equal(sheets[0]->cells[tile].tile == sheets[1]->cells[tile].tile, tile % 3 == 0);
    sheet_unref(sheets[0]);
    sheet_unref(sheets[1]);
    assert_int_equal(budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_damaged_pixel_is_painted_and_no_other),
        cmocka_unit_test(of_many_tiles_exactly_the_equal_ones_are_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
