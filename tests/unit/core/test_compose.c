/* Random changes to a tree of layers, held to a per-pixel formula, painting only what is reported as damage.
 */
#include <math.h>
#include <string.h>

#include "model/draft.h"
#include "pixel/spans.h"
#include "render/compose.h"
#include "render/damage.h"
#include "testing.h"

enum { WIDTH = 200, HEIGHT = 150, TILES = 12 };

static const char *const paths[] = {"a", "b", "c", "a/x", "a/y", "b/x", "a/x/p", "a/x/q"};

static uint32_t random_pixel(uint32_t *seed, bool opaque)
{
    uint32_t color = 0xff000000 | (uint32_t)random_below(seed, 1 << 24);
    return opaque ? color : pixel_scale(color, (uint32_t)random_below(seed, 256));
}

static void scribble(struct change *change, uint32_t *seed)
{
    struct size size = draft_size(change->draft, change->layer);
    int x = random_below(seed, size.width), y = random_below(seed, size.height);
    struct box area = box_intersect((struct box){x - 70, y - 70, x + random_below(seed, 100) + 1, y + 1},
                                    (struct box){0, 0, size.width, size.height});
    struct budget *budget = &change->draft->owner->budget;
    struct sheet *sheet = sheet_create(budget, size.width, size.height, change->state.pixels, area);

    struct box cells = tile_span(area);
    for (int i = 0; i < box_width(cells) * box_height(cells); i++) {
        struct cell *cell =
            sheet_cell(sheet, cells.x0 + i % box_width(cells), cells.y0 + i / box_width(cells));
        bool opaque = random_below(seed, 2);
        if (random_below(seed, 2)) {
            cell_fill(cell, random_below(seed, 4) ? random_pixel(seed, opaque) : 0);
            continue;
        }
        uint32_t *pixels = cell_replace(cell, budget);
        for (int p = 0; p < TILE_PIXELS; p++)
            pixels[p] = random_pixel(seed, opaque);
        cell->kind = opaque ? CELL_OPAQUE : CELL_MIXED;
    }
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
}

static void change_something(struct draft *draft, uint32_t *seed)
{
    struct change *change;
    assert_int_equal(draft_open(draft, paths[random_below(seed, ARRAY_LENGTH(paths))], &change), 0);
    struct layer_keys keys = change->state.keys;
    switch (random_below(seed, 16)) {
    case 0:
        assert_int_equal(draft_remove(draft, change->layer), 0);
        return;
    case 1:
        keys.x.value = random_below(seed, 2) ? random_below(seed, 120) - 40 : 0;
        keys.y.value = random_below(seed, 2) ? random_below(seed, 120) - 40 : 0;
        break;
    case 2:
        keys.w = (struct measure){30 + random_below(seed, 120), random_below(seed, 2)};
        break;
    case 3:
        keys.z = random_below(seed, 3) - 1;
        break;
    case 4:
    case 5:
        keys.opacity = random_below(seed, 2) ? random_below(seed, 256) / 255.0 : 1;
        break;
    case 6:
        keys.visible = random_below(seed, 4);
        break;
    default:
        scribble(change, seed);
    }
    assert_int_equal(draft_set_keys(change, &keys), 0);
}

static uint32_t blend(uint32_t above, uint32_t below)
{
    return above + pixel_scale(below, 255 - (above >> 24));
}

/* x and y are in the coordinates of the siblings' parent. */
static uint32_t expected_pixel(const struct list *siblings, struct size parent, int x, int y, uint32_t below)
{
    const struct layer *layer, *lower = NULL;
    list_each (layer, siblings, link) {
        const struct layer_state *now = &layer->now;
        assert_true(!lower || lower->now.keys.z < now->keys.z ||
                    (lower->now.keys.z == now->keys.z && lower->now.age < now->age));
        lower = layer;
        if (!now->keys.visible)
            continue;
        struct box place = layer_keys_place(&now->keys, parent);
        int own_x = x - place.x0, own_y = y - place.y0;
        bool inside =
            now->pixels && box_has(place, x, y) && own_x < now->pixels->width && own_y < now->pixels->height;
        uint32_t own = inside ? sheet_pixel(now->pixels, own_x, own_y) : 0;
        uint32_t opacity = (uint32_t)lround(now->keys.opacity * 255);

        uint32_t result = expected_pixel(&layer->children, (struct size){box_width(place), box_height(place)},
                                         own_x, own_y, opacity < 255 ? own : blend(own, below));
        below = opacity < 255 ? blend(pixel_scale(result, opacity), below) : result;
    }
    return below;
}

static void paint_damage(const struct damage *damage, const struct stack *stack,
                         uint32_t screen[HEIGHT][WIDTH])
{
    struct box boxes[TILES];
    for (int i = damage_list_tiles(damage, boxes); i-- > 0;) {
        uint32_t scratch[TILE_PIXELS];
        const uint32_t *pixels = compose_box(stack, boxes[i], isa_best(), scratch);
        for (int y = boxes[i].y0; y < boxes[i].y1; y++, pixels += TILE_SIZE)
            memcpy(&screen[y][boxes[i].x0], pixels, (size_t)box_width(boxes[i]) * sizeof *pixels);
    }
}

static void painting_only_damage_gives_the_whole_picture(void **state)
{
    static uint32_t screen[HEIGHT][WIDTH];
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    struct damage damage;
    assert_int_equal(damage_init(&damage, (struct box){0, 0, WIDTH, HEIGHT}), 0);

    struct stack *before = NULL;
    uint32_t seed = 12345;
    for (int round = 0; round < 600; round++) {
        for (int count = random_below(&seed, 3); count >= 0; count--)
            change_something(&draft, &seed);
        bool discard = before && random_below(&seed, 8) == 0;
        if (discard)
            draft_discard(&draft);
        else
            draft_commit(&draft);

        struct stack *after = stack_of_screen(&tree);
        damage_clear(&damage);
        damage_add_difference(&damage, before, after);
        assert_false(discard && damage.any);
        paint_damage(&damage, after, screen);
        stack_destroy(before);
        before = after;

        for (int i = round % 7; i < WIDTH * HEIGHT; i += 7) {
            int x = i % WIDTH, y = i / WIDTH;
            assert_int_equal(screen[y][x] & 0xffffff,
                             expected_pixel(&tree.roots, (struct size){WIDTH, HEIGHT}, x, y, 0) & 0xffffff);
        }
    }
    stack_destroy(before);
    damage_finish(&damage);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
}

/* With layers made for other screens, on a display that shows the screen scaled or only a part of it. */
static void damage_is_enough_when_pictures_are_scaled(void **state)
{
    static uint32_t kept[HEIGHT][WIDTH], fresh[HEIGHT][WIDTH];
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    struct box display = {0, 0, WIDTH, HEIGHT}, screen = display;
    struct damage damage;
    assert_int_equal(damage_init(&damage, display), 0);

    struct stack *before = NULL;
    uint32_t seed = 777;
    for (int round = 0; round < 300; round++) {
        if (round % 20 == 0) {
            tree.width = 40 + random_below(&seed, 600);
            tree.height = 40 + random_below(&seed, 400);
            screen = round % 60 ? size_fit((struct size){tree.width, tree.height}, display)
                                : (struct box){-30, -20, tree.width - 30, tree.height - 20};
        }
        change_something(&draft, &seed);
        draft_commit(&draft);

        struct stack *after = stack_create(&tree, (struct size){WIDTH, HEIGHT}, screen);
        damage_clear(&damage);
        damage_add_difference(&damage, before, after);
        paint_damage(&damage, after, kept);
        damage_add(&damage, display);
        paint_damage(&damage, after, fresh);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(kept[i / WIDTH][i % WIDTH] << 8, fresh[i / WIDTH][i % WIDTH] << 8);
        stack_destroy(before);
        before = after;
    }
    stack_destroy(before);
    damage_finish(&damage);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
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
        *stacks[i] = (struct stack){all, all, 1};
        stacks[i]->items[0] = (struct stack_item){.sheet = sheets[i], .box = all, .opacity = 255};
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
        cmocka_unit_test(painting_only_damage_gives_the_whole_picture),
        cmocka_unit_test(damage_is_enough_when_pictures_are_scaled),
        cmocka_unit_test(a_tile_redrawn_alike_is_no_damage),
        cmocka_unit_test(a_sheet_that_grows_is_transparent_beyond_its_old_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
