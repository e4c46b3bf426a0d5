/* A ttl that runs out, and an animation that starts or ends, while drafts are open. */
#include "../core/testing.h"

#include "model/lifetime.h"
#include "model/look.h"
#include "model/schedule.h"
#include "model/tracks.h"

struct world {
    struct tree tree;
    struct owner *owner;
    struct draft draft;
};

static struct change *open_layer(struct draft *draft, const char *path)
{
    struct change *change;
    assert_int_equal(draft_open(draft, path, &change), 0);
    return change;
}

static void draw_in(struct draft *draft, const char *path)
{
    struct change *change = open_layer(draft, path);
    draft_drop_pixels(change);
    change->state.pixels = sheet_create(&draft->owner->budget, 8, 8, NULL, (struct box){0, 0, 1, 1});
    assert_non_null(change->state.pixels);
    change->drawn = true;
}

static struct layer *layer_at(const struct world *world, const char *path)
{
    return table_get(&world->owner->layers, path);
}

/* A board that runs out at 15 s, with two rows. It is 10 s now. */
static int set_up(void **state)
{
    struct world *world = *state = test_malloc(sizeof *world);
    tree_init(&world->tree, 1 << 24);
    world->tree.width = world->tree.height = 8;
    world->tree.timeline = (struct timeline){.held = true, .held_at = 10 * NS_PER_S};
    world->owner = tree_owner(&world->tree, 1);
    draft_init(&world->draft, &world->tree, world->owner);
    open_layer(&world->draft, "board")->state.keys.ttl = 5 * NS_PER_S;
    draw_in(&world->draft, "board");
    draw_in(&world->draft, "board/one");
    draw_in(&world->draft, "board/two");
    draft_commit(&world->draft);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    draft_discard(&world->draft);
    tree_finish(&world->tree);
    assert_int_equal(world->tree.budget.used, 0);
    test_free(world);
    return 0;
}

static void a_draft_that_sets_keys_neither_delays_it_nor_brings_content_back(void **state)
{
    struct world *world = *state;
    open_layer(&world->draft, "board")->state.keys.z = 3;
    open_layer(&world->draft, "board/one")->state.keys.z = 4;
    assert_int_equal(draft_ensure(&world->draft, "board/new/deep"), 0);
    draw_in(&world->draft, "elsewhere");

    assert_true(lifetime_expire(&world->tree, layer_at(world, "board")));
    assert_null(layer_at(world, "board/one")->now.pixels);
    assert_null(layer_at(world, "board/two"));
    draft_commit(&world->draft);
    assert_null(layer_at(world, "board")->now.pixels);
    assert_null(layer_at(world, "board/one")->now.pixels);
    assert_int_equal(layer_at(world, "board")->now.keys.z, 3);
    assert_int_equal(layer_at(world, "board")->now.expires, 0);
    assert_true(layer_at(world, "board/new/deep")->now.exists);
}

static void a_drawing_on_its_way_decides(void **state)
{
    struct world *world = *state;
    struct layer *board = layer_at(world, "board");
    draw_in(&world->draft, "board/one");
    assert_false(lifetime_expire(&world->tree, board));
    assert_non_null(layer_at(world, "board/two")->now.pixels);
    draft_discard(&world->draft);
    assert_int_equal(board->now.expires, 15 * NS_PER_S);
    assert_true(lifetime_expire(&world->tree, board));
}

static void another_draft_does_not_undo_a_renewal(void **state)
{
    struct world *world = *state;
    struct draft other;
    draft_init(&other, &world->tree, world->owner);
    open_layer(&other, "board")->state.keys.z = 1;
    draw_in(&world->draft, "board/one");
    world->tree.timeline.held_at = 14 * NS_PER_S;
    draft_commit(&world->draft);
    draft_commit(&other);
    assert_int_equal(layer_at(world, "board")->now.expires, 19 * NS_PER_S);
}

static void slide(struct world *world, double x)
{
    tracks_start(open_layer(&world->draft, "board"), TRACKED_X, (struct measure){x},
                 (struct tween){.duration = 4 * NS_PER_S, .repeat = 1});
}

static void an_animation_takes_over_when_its_draft_is_committed(void **state)
{
    struct world *world = *state;
    const struct layer_state *board = &layer_at(world, "board")->now;
    slide(world, 400);
    draft_commit(&world->draft);
    slide(world, 0);
    world->tree.timeline.held_at = 12 * NS_PER_S;
    draft_commit(&world->draft);
    assert_int_equal(look_keys(board, (struct size){8, 8}, 12 * NS_PER_S).x.value, 200);
    assert_int_equal(look_keys(board, (struct size){8, 8}, 13 * NS_PER_S).x.value, 150);
}

static void an_animation_ends_once(void **state)
{
    struct world *world = *state;
    struct layer *board = layer_at(world, "board");
    slide(world, 400);
    draft_commit(&world->draft);
    open_layer(&world->draft, "board");
    assert_int_equal(schedule_settle(board, 14 * NS_PER_S - 1), 0);
    assert_int_equal(schedule_settle(board, 14 * NS_PER_S), 1U << TRACKED_X);
    draft_commit(&world->draft);
    assert_int_equal(schedule_settle(board, 14 * NS_PER_S), 0);
    assert_int_equal(board->now.keys.x.value, 400);
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORLD(a_draft_that_sets_keys_neither_delays_it_nor_brings_content_back),
        IN_WORLD(a_drawing_on_its_way_decides),
        IN_WORLD(another_draft_does_not_undo_a_renewal),
        IN_WORLD(an_animation_takes_over_when_its_draft_is_committed),
        IN_WORLD(an_animation_ends_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
