/* A sheet's bounds, its growth, and the tiles that it shares with the one before. */
#include <string.h>

#include "pixel/bounds.h"
#include "render/compose.h"
#include "render/patches.h"
#include "testing.h"

static void bounds_are_exact(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    uint32_t seed = 5;
    for (int round = 0; round < 200; round++) {
        struct box whole = {0, 0, 1 + random_below(&seed, 400), 1 + random_below(&seed, 400)}, expected = {0};
        struct sheet *sheet = sheet_create(&budget, whole.x1, whole.y1, NULL, whole);
        for (int count = round % 6; count > 0; count--) {
            /* Some lie beyond the edge, and mean nothing. */
            int x = random_below(&seed, sheet->extent.x1 * TILE_SIZE);
            int y = random_below(&seed, sheet->extent.y1 * TILE_SIZE);
            cell_edit(sheet_cell(sheet, x / TILE_SIZE, y / TILE_SIZE),
                      &budget)[y % TILE_SIZE * TILE_SIZE + x % TILE_SIZE] = 0x01000000;
            if (box_has(whole, x, y))
                expected = box_union(expected, (struct box){x, y, x + 1, y + 1});
        }
        assert_true(box_equal(sheet_bounds(sheet), expected));
        assert_true(box_equal(sheet_bounds(sheet), expected));
        sheet_unref(sheet);
    }
}

static int share_equal(void *data, struct work *work)
{
    struct sheet **sheets = data;
    return sheet_share_equal(sheets[1], sheets[0], work);
}

static void a_tile_redrawn_alike_is_no_damage(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct sheet *sheets[2];
    struct stack *stacks[2];
    for (int i = 0; i < 2; i++) {
        struct box all = {0, 0, 100, 64};
        sheets[i] = sheet_create(&budget, 100, 64, NULL, all);
        for (int column = 0; column < 2; column++)
            memset(cell_replace(sheet_cell(sheets[i], column, 0), &budget), 0xff,
                   sizeof(uint32_t[TILE_PIXELS]));
        stacks[i] = test_malloc(sizeof(struct stack) + sizeof(struct stack_item));
        *stacks[i] = (struct stack){all, all, .count = 1};
        stacks[i]->items[0] = (struct stack_item){.sheet = sheets[i], .box = all, .amount = 255};
    }
    sheet_cell(sheets[1], 0, 0)->tile->pixels[TILE_PIXELS - 1] = 0;
    sheet_cell(sheets[1], 1, 0)->tile->pixels[40] = 0; /* beyond the edge */
    struct pool *pool = pool_create(NULL, 1);
    assert_int_equal(pool_run(pool, share_equal, sheets), 0);
    pool_destroy(pool);

    struct damage damage;
    struct box boxes[2];
    assert_int_equal(damage_init(&damage, stacks[0]->screen), 0);
    damage_add_difference(&damage, stacks[0], stacks[1]);
    assert_int_equal(damage_list_runs(&damage, boxes), 1);
    assert_true(box_equal(boxes[0], tile_box(0, 0)));

    damage_finish(&damage);
    for (int i = 0; i < 2; i++) {
        sheet_unref(sheets[i]);
        test_free(stacks[i]);
    }
}

static void a_sheet_that_grows_is_transparent_beyond_its_old_edge(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct sheet *small = sheet_create(&budget, 10, 20, NULL, (struct box){0, 0, 1, 1});
    cell_fill(sheet_cell(small, 0, 0), 0xffffffff);
    struct sheet *large = sheet_create(&budget, 100, 100, small, (struct box){0});
    for (int i = 0; i < 100 * 100; i++)
        assert_int_equal(sheet_pixel(large, i % 100, i / 100), i % 100 < 10 && i / 100 < 20 ? 0xffffffff : 0);
    sheet_unref(small);
    sheet_unref(large);
    assert_int_equal(budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_exact),
        cmocka_unit_test(a_tile_redrawn_alike_is_no_damage),
        cmocka_unit_test(a_sheet_that_grows_is_transparent_beyond_its_old_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
