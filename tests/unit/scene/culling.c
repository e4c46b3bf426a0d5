/* Counts what a picture of a large scene looks at. tests/test_culling.py has the pixels. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/shelf.h"
#include "mesh/cull.h"
#include "model/scene_shapes.h"
#include "model/stage.h"

/* A block of small boxes, half of which lie ahead of the eye and behind a wall of two halves. */
enum { SIDE = 16, BOXES = SIDE * SIDE * SIDE, FEW = 40 };

struct fixture {
    struct budget budget;
    struct shelf shelf;
    struct scene *scene;
    struct work *work;
};

struct counts {
    size_t drawn;
    size_t steps; /* objects that flattening went through */
    bool staged;
};

/* As a command does, it changes a copy. */
static void fork_scene(struct fixture *fixture)
{
    struct scene *copy = scene_copy(fixture->scene);
    scene_unref(fixture->scene);
    fixture->scene = copy;
}

static struct scene_node *put_box(struct scene *scene, int number, double x, double y, double z)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    struct scene_node *node = &scene_edit(scene, SCENE_NODE, name)->node;
    if (!node->mesh)
        node->mesh = scene_key_ref(scene_find(scene, SCENE_MESH, "box")->entry.key);
    node->position[0] = x;
    node->position[1] = y;
    node->position[2] = z;
    return node;
}

static void put_wall(struct scene *scene, double gap)
{
    for (int side = -1; side <= 1; side += 2) {
        struct scene_node *half = put_box(scene, BOXES + 1 + side, side * (10 + gap / 2), 0, -1);
        half->scale[0] = half->scale[1] = 20;
    }
}

static void put_block(struct scene *scene, double height)
{
    for (int i = 0; i < BOXES; i++) {
        const int column = i % SIDE, row = i / SIDE % SIDE, layer = i / SIDE / SIDE;
        put_box(scene, i, 2 * column - SIDE, 2 * row - SIDE + height, (layer % 2 ? -1 : 1) * (60 + layer));
    }
}

static struct counts look(struct fixture *fixture)
{
    struct scene_flat flat;
    struct frame frame;
    struct selection seen = {0};
    assert_int_equal(scene_flatten(&flat, fixture->scene, 320, 240, (struct scene_moment){0}, fixture->work),
                     0);
    assert_int_equal(frame_init(&frame, &flat.view, &fixture->budget), 0);
    assert_int_equal(selection_cull(&seen, &frame, ISA_NONE, &fixture->budget, fixture->work), 0);
    const struct counts counts = {seen.view.instance_count, flat.steps, flat.stage};
    selection_finish(&seen);
    frame_finish(&frame);
    scene_flat_finish(&flat);
    fork_scene(fixture);
    return counts;
}

static void check_walls(struct fixture *fixture)
{
    assert_in_range(look(fixture).drawn, BOXES / 2, BOXES / 2 + 2);
    put_wall(fixture->scene, 0);
    assert_int_equal(look(fixture).drawn, 2);
    put_wall(fixture->scene, 0.02);
    assert_in_range(look(fixture).drawn, 2 + SIDE, BOXES / 6);
    scene_edit_settings(fixture->scene)->cull = false;
    assert_int_equal(look(fixture).drawn, BOXES + 2);
}

static void check_changes(struct fixture *fixture)
{
    scene_edit_settings(fixture->scene)->camera.given.eye[0] = 0.1;
    assert_int_equal(look(fixture).steps, 0);
    put_box(fixture->scene, 7, 0, 0, -3);
    put_box(fixture->scene, BOXES + 9, 0, 0, -4);
    assert_in_range(look(fixture).steps, 2, FEW);

    struct scene_object *spinner = scene_edit(fixture->scene, SCENE_NODE, "8");
    motion_edit(&spinner->node.motion, &fixture->budget)->playback.spin = 30;
    scene_note_motion(fixture->scene, spinner);
    look(fixture);
    assert_in_range(look(fixture).steps, 1, FEW);

    for (int frame = 1; frame < 4; frame++) {
        put_block(fixture->scene, frame);
        assert_false(look(fixture).staged);
    }
    look(fixture);
    assert_true(look(fixture).staged);
}

static void check_memory(struct fixture *fixture)
{
    const size_t with = fixture->budget.used;
    shelf_clear(&fixture->shelf, &fixture->budget);
    assert_in_range(with - fixture->budget.used, 100 * BOXES, 400 * BOXES);

    /* There is room to flatten it, but not to keep it. */
    fixture->budget.limit = fixture->budget.used + (size_t)200 * BOXES;
    for (int frame = 0; frame < 3; frame++)
        assert_false(look(fixture).staged);
}

static int run(void *data, struct work *work)
{
    struct fixture fixture = {.work = work};
    budget_init(&fixture.budget, NULL, SIZE_MAX);
    shelf_init(&fixture.shelf);
    fixture.budget.shelf = &fixture.shelf;
    struct scene *scene = fixture.scene = scene_create(&fixture.budget);
    assert_int_equal(
        scene_shape_create("box", &fixture.budget, &scene_edit(scene, SCENE_MESH, "box")->geometry), 0);
    scene_edit_settings(scene)->camera = (struct scene_camera){{.target = {0, 0, -1}}, true, true};
    put_block(scene, 0);
    put_wall(scene, 2);
    assert_false(look(&fixture).staged);
    assert_true(look(&fixture).staged);
    (*(void (**)(struct fixture *))data)(&fixture);
    scene_unref(fixture.scene);
    assert_int_equal(fixture.budget.used, 0);
    shelf_finish(&fixture.shelf);
    return 0;
}

static void in_pool(void (*check)(struct fixture *))
{
    struct pool *pool = pool_create(NULL, 2);
    assert_int_equal(pool_run(pool, run, (void *)&check), 0);
    pool_destroy(pool);
}

static void walls_cull_what_is_behind_them(void **state)
{
    in_pool(check_walls);
}

static void a_picture_costs_what_has_changed(void **state)
{
    in_pool(check_changes);
}

static void the_stage_is_charged_and_optional(void **state)
{
    in_pool(check_memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walls_cull_what_is_behind_them),
        cmocka_unit_test(a_picture_costs_what_has_changed),
        cmocka_unit_test(the_stage_is_charged_and_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
