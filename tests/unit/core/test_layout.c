#include "render/layout.h"
#include "testing.h"

struct wall {
    struct settings settings;
    struct list list;
    struct output outputs[3];
};

static void wall_init(struct wall *wall, int count)
{
    *wall = (struct wall){.outputs = {
                              {.name = "HDMI-A-10", .width = 800, .height = 600},
                              {.name = "HDMI-A-2", .width = 1920, .height = 1080},
                              {.name = "DSI-1", .width = 480, .height = 800},
                          }};
    list_init(&wall->list);
    for (int i = 0; i < count; i++)
        list_insert_before(&wall->list, &wall->outputs[i].link);
}

static void assert_size(const struct wall *wall, struct size last, int width, int height)
{
    struct size size = layout_screen_size(&wall->settings, &wall->list, last);
    assert_int_equal(size.width, width);
    assert_int_equal(size.height, height);
}

static void assert_screen_on(const struct wall *wall, int output, struct size screen, struct box expected)
{
    assert_true(
        box_equal(layout_screen_on(&wall->settings, &wall->list, &wall->outputs[output], screen), expected));
}

static void the_size_is_configured_else_the_outputs_else_the_last_else_1080p(void **state)
{
    struct wall wall;
    wall_init(&wall, 0);
    assert_size(&wall, (struct size){0}, 1920, 1080);
    assert_size(&wall, (struct size){640, 480}, 640, 480);
    wall_init(&wall, 1);
    assert_size(&wall, (struct size){640, 480}, 800, 600);
    wall.settings.width = wall.settings.height = 500;
    assert_size(&wall, (struct size){640, 480}, 500, 500);
}

static void a_second_mirror_shows_the_screen_scaled_and_leaves_its_size(void **state)
{
    struct wall wall;
    wall_init(&wall, 2);
    assert_size(&wall, (struct size){800, 600}, 800, 600);
    assert_size(&wall, (struct size){0}, 1920, 1080);
    assert_screen_on(&wall, 1, (struct size){800, 600}, (struct box){240, 0, 1680, 1080});
}

static void outputs_side_by_side_go_by_position_then_by_name(void **state)
{
    struct wall wall;
    wall_init(&wall, 3);
    wall.settings.side_by_side = true;
    assert_size(&wall, (struct size){0}, 3200, 1080);
    assert_screen_on(&wall, 0, (struct size){3200, 1080}, (struct box){-2400, 0, 800, 1080});

    wall.settings.output_count = 1;
    wall.settings.outputs[0] = (struct output_settings){.name = "hdmi-a-10", .has_position = true, .y = 700};
    assert_size(&wall, (struct size){0}, 3200, 1300);
    assert_screen_on(&wall, 0, (struct size){3200, 1300}, (struct box){0, -700, 3200, 600});
    assert_screen_on(&wall, 2, (struct size){3200, 1300}, (struct box){-800, 0, 2400, 1300});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_is_configured_else_the_outputs_else_the_last_else_1080p),
        cmocka_unit_test(a_second_mirror_shows_the_screen_scaled_and_leaves_its_size),
        cmocka_unit_test(outputs_side_by_side_go_by_position_then_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
