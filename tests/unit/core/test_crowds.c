/* With many layers, a frame is composed from a selection of them, or from patches to an older snapshot. */
#include <stdio.h>
#include <stdlib.h>

#include "model/tracks.h"
#include "scribbles.h"

static void a_selection_of_many_members_composes_as_all_of_them_do(void **state)
{
    struct tree tree;
    struct draft draft;
    start_tree(&tree, &draft);
    uint32_t seed = 77;
    int narrowed = 0;
    for (int round = 0; round < 24; round++) {
        struct change *change;
        assert_int_equal(draft_open(&draft, "a", &change), 0);
        struct layer_keys keys = change->state.keys;
        keys.scale = (double[]){1, 0.1, 0.6, 1.7}[round % 4];
        keys.rotate = round % 3 * 45;
        keys.opacity = round % 5 ? 0.8 : 1;
        assert_int_equal(draft_set_keys(change, &keys), 0);
        assert_int_equal(draft_clear(change), 0);
        assert_int_equal(fade_request(change, FADE_ALL, round % 2 * NS_PER_S), 0);
        for (char path[] = "a/a"; path[2] <= 'z'; path[2]++) {
            assert_int_equal(draft_open(&draft, path, &change), 0);
            keys = change->state.keys;
            keys.x.value = random_below(&seed, 2 * WIDTH) - WIDTH / 2.0;
            keys.y.value = random_below(&seed, 2 * HEIGHT) - HEIGHT / 2.0;
            keys.w = keys.h = (struct measure){5 + random_below(&seed, 60)};
            assert_int_equal(draft_set_keys(change, &keys), 0);
            scribble(change, &seed);
        }
        draft_commit(&draft);

        struct stack *stack =
            stack_create(&tree, (struct size){WIDTH, HEIGHT}, (struct box){0, 0, WIDTH, HEIGHT},
                         timeline_now(&tree.timeline) + NS_PER_S / 2);
        for (int i = 0; i < TILES; i++) {
            struct box box = box_intersect(tile_box(i % 4, i / 4), stack->display);
            struct stack *selection = damage_select_box(box, stack);
            uint32_t scratch[2][TILE_PIXELS];
            const uint32_t *all = compose_box(stack, box, isa_best(), scratch[0]);
            const uint32_t *some = compose_box(selection, box, isa_best(), scratch[1]);
            for (int y = 0; y < box_height(box); y++)
                assert_memory_equal(all + y * TILE_SIZE, some + y * TILE_SIZE,
                                    (size_t)box_width(box) * sizeof *all);
            narrowed += selection->count > 0 && selection->count < stack->count / 2;
            free(selection);
        }
        stack_destroy(stack);
    }
    assert_true(narrowed > 50);
    tree_finish(&tree);
}

/* Many small layers in two parents, a few of which move, one of them with a child that moves too. */
static void add_crowd(struct draft *draft, uint32_t *seed)
{
    for (int i = 0; i < 400; i++) {
        char path[16];
        (void)snprintf(path, sizeof path, i == 151 ? "a/150/inner" : i < 200 ? "a/%d" : "b/%d", i);
        struct change *change;
        assert_int_equal(draft_open(draft, path, &change), 0);
        struct layer_keys keys = change->state.keys;
        keys.x.value = random_below(seed, i == 151 ? 9 : WIDTH - 20);
        keys.y.value = random_below(seed, i == 151 ? 9 : HEIGHT - 20);
        keys.w = keys.h = (struct measure){3 + random_below(seed, 12)};
        assert_int_equal(draft_set_keys(change, &keys), 0);
        scribble(change, seed);
        struct tween tween = {.duration = NS_PER_S, .alternate = true};
        if (i == 50 || i == 151)
            tracks_spin(change, NS_PER_S);
        if (i == 150 || i == 300)
            tracks_start(change, TRACKED_X, (struct measure){-300}, tween);
        if (i == 399)
            tracks_start(change, TRACKED_OPACITY, (struct measure){0}, tween);
    }
    draft_commit(draft);
}

static void assert_up_to_date(uint32_t screen[HEIGHT][WIDTH], const struct tree *tree, struct damage *damage)
{
    static uint32_t whole[HEIGHT][WIDTH];
    struct stack *stack = stack_of_screen(tree);
    damage_add(damage, damage->bounds);
    paint_damage(damage, stack, whole);
    damage_clear(damage);
    stack_destroy(stack);
    assert_memory_equal(screen, whole, sizeof whole);
}

static void patches_show_what_a_new_snapshot_would(void **state)
{
    static uint32_t screen[HEIGHT][WIDTH];
    struct tree tree;
    struct draft draft;
    start_tree(&tree, &draft);
    tree.timeline = (struct timeline){.held = true, .held_at = NS_PER_S};
    add_crowd(&draft, &(uint32_t){5});
    struct damage damage;
    assert_int_equal(damage_init(&damage, (struct box){0, 0, WIDTH, HEIGHT}), 0);
    struct movers movers = {0};
    assert_int_equal(movers_find(&movers, &tree), 0);

    struct stack *stack = stack_of_screen(&tree);
    struct patches patches = {0};
    patches_find(&patches, stack, &tree, &movers, NS_PER_S);
    assert_in_range(patches.count, 3, 4);
    damage_add(&damage, damage.bounds);
    for (int frame = 0; frame < 25; frame++) {
        assert_true(patches_advance(&patches, &tree, tree.timeline.held_at += NS_PER_S / 10, &damage));
        paint_selection(&damage, patches_select(&patches, stack, &damage), screen);
        assert_up_to_date(screen, &tree, &damage);
    }
    patches_drop(&patches, &damage);
    paint_damage(&damage, stack, screen);
    tree.timeline.held_at = NS_PER_S;
    assert_up_to_date(screen, &tree, &damage);
    stack_destroy(stack);

    /* A turned parent's pivot and picture depend on its children. */
    draft_find(&draft, "a")->now.keys.rotate = 10;
    stack = stack_of_screen(&tree);
    patches_find(&patches, stack, &tree, &movers, NS_PER_S);
    assert_int_equal(patches.count, 0);
    stack_destroy(stack);
    movers_finish(&movers);
    damage_finish(&damage);
    tree_finish(&tree);
}

static void a_large_display_allows_its_screenfuls(void **state)
{
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = tree.height = 4096;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    struct sheet *veil = sheet_create(&tree.budget, 4096, 4096, NULL, (struct box){0, 0, 4096, 4096});
    for (int i = 0; i < box_area(veil->extent); i++)
        cell_fill(&veil->cells[i], 0x01000000);
    for (int count = 1; count <= 2 * LIMIT_USER_SCREENFULS; count++) {
        char path[16];
        (void)snprintf(path, sizeof path, "v%d", count);
        struct change *change;
        assert_int_equal(draft_open(&draft, path, &change), 0);
        change->state.pixels = sheet_ref(veil);
        draft_commit(&draft);
        if (count % 20)
            continue;
        struct stack *stack = stack_of_screen(&tree);
        assert_int_equal(stack->overloaded, count > LIMIT_USER_SCREENFULS);
        assert_in_range(stack->count, min_int(count, 60), min_int(count, LIMIT_USER_SCREENFULS));
        assert_int_equal(stack->items[stack->count - 1].id.layer, draft_find(&draft, path)->now.age);
        stack_destroy(stack);
    }
    sheet_unref(veil);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selection_of_many_members_composes_as_all_of_them_do),
        cmocka_unit_test(patches_show_what_a_new_snapshot_would),
        cmocka_unit_test(a_large_display_allows_its_screenfuls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
