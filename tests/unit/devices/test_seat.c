/* From a device's positions to the screen's: the pointer, fingers, rotation and outputs. */
#include <linux/input-event-codes.h>

#include "input_rig.h"
#include "output/output.h"

#define AT(x, y) ((struct input_point){x, y})

static void the_pointer_starts_in_the_middle_and_stays_on_screen(void **state)
{
    struct rig *rig = *state;
    struct source *mouse = &rig->source;
    rig->seat.screen = (struct input_screen){800, 400, 1, {{"DP-1", 800, 400, 90, {0, 0, 800, 400}}}};
    source_button(mouse, BTN_RIGHT, true);
    source_move_by(mouse, 5000, -5000);
    source_move_by(mouse, -100, 50);
    source_button(mouse, BTN_RIGHT, false);
    source_scroll(mouse, 0, -2);
    assert_heard(rig,
                 "press 400,200 right; motion 799.99,0; motion 700,50; release 700,50 right; scroll 0,-2");
    source_button(mouse, BTN_JOYSTICK, true);
    source_scroll(mouse, 0, 0);
    source_move_by(mouse, 0, 0);
    assert_heard(rig, "");
}

static void two_devices_share_no_finger_and_cancel_only_their_own(void **state)
{
    struct rig *rig = *state;
    struct source *first = &rig->source, second = *first;
    source_touch(first, 0, AT(0.1, 0.1));
    source_touch(&second, 0, AT(-0.2, 0.5));
    source_touch(first, 0, AT(0.2, 0.1));
    source_touch(first, 0, AT(0.2, 0.1));
    assert_heard(rig, "press 80,40 #0; press 0,200 #1; motion 160,40 #0");
    source_button(first, BTN_LEFT, true);
    source_button(&second, BTN_LEFT, true);
    source_leave(first);
    assert_heard(rig, "press 400,200 left; cancel 160,40 #0");
    source_lift(&second, 0, false);
    source_lift(&second, 0, false);
    source_leave(&second);
    assert_heard(rig, "release 0,200 #1; cancel 400,200 left");

    for (int slot = 0; slot < SEAT_MAX_FINGERS; slot++)
        source_touch(first, slot, AT(0, 0));
    rig->heard[0] = '\0';
    source_touch(&second, 0, AT(0, 0));
    assert_heard(rig, "");
}

static void a_finger_hits_the_pixel_that_the_output_put_under_it(void **state)
{
    for (int rotation = 0; rotation < 360; rotation += 90) {
        const struct input_screen screen = {800, 400, 1, {{"DP-1", 800, 400, rotation, {0, 0, 800, 400}}}};
        bool turned = rotation % 180;
        const struct scanout scanout = {
            .width = turned ? 400 : 800, .height = turned ? 800 : 400, .rotation = rotation};
        struct box lit = scanout_place(&scanout, (struct box){100, 30, 101, 31});
        struct input_point finger = {(lit.x0 + 0.5) / scanout.width, (lit.y0 + 0.5) / scanout.height};

        struct input_point hit = mapping_to_screen(&screen, screen.views, finger);
        assert_float_equal(hit.x, 100.5, 1e-4);
        assert_float_equal(hit.y, 30.5, 1e-4);
        struct input_point back = mapping_to_panel(&screen, screen.views, hit);
        assert_float_equal(back.x, finger.x, 1e-6);
        assert_float_equal(back.y, finger.y, 1e-6);
    }
}

static void the_calibration_comes_before_the_rotation(void **state)
{
    struct rig *rig = *state;
    rig->seat.screen = (struct input_screen){800, 400, 1, {{"DP-1", 800, 400, 180, {0, 0, 800, 400}}}};
    rig->source.matrix = (struct input_matrix){.xy = 0.5, .x0 = 0.1, .yx = 1};
    source_touch(&rig->source, 0, AT(0.25, 0.8));
    assert_heard(rig, "press 400,300 #0");
}

static void a_finger_on_a_bar_is_beside_the_screen(void **state)
{
    struct rig *rig = *state;
    rig->seat.screen = (struct input_screen){800, 400, 1, {{"DP-1", 400, 400, 0, {0, 100, 400, 300}}}};
    source_touch(&rig->source, 0, AT(0.5, 0.375));
    source_touch(&rig->source, 1, AT(0.5, 0.125));
    source_move_to(&rig->source, AT(0.5, 0.125));
    assert_heard(rig, "press 400,100 #0; press 400,-100 #1; motion 400,0");
    assert_true(
        box_equal(mapping_area(&rig->seat.screen, rig->seat.screen.views), (struct box){0, 0, 800, 400}));
}

static void a_device_covers_one_output_of_a_wall(void **state)
{
    struct rig *rig = *state;
    struct source *source = &rig->source;
    struct input_screen *screen = &rig->seat.screen;
    *screen = (struct input_screen){
        800, 400, 2, {{"DP-1", 400, 400, 0, {0, 0, 800, 400}}, {"eDP-1", 400, 400, 0, {-400, 0, 400, 400}}}};
    source_move_to(source, AT(0.75, 0.5));
    source->on_panel = true;
    source_touch(source, 0, AT(0.25, 0.5));
    source->output = "dp-1";
    source_touch(source, 1, AT(1.5, 0.5));
    source->output = "DP-2";
    source_touch(source, 2, AT(0.25, 0.5));
    assert_heard(rig, "motion 600,200; press 500,200 #0; press 399.99,200 #1; press -1,-1 #2");
    assert_true(box_equal(mapping_area(screen, &screen->views[1]), (struct box){400, 0, 800, 400}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_pointer_starts_in_the_middle_and_stays_on_screen),
        TEST(two_devices_share_no_finger_and_cancel_only_their_own),
        TEST(a_finger_hits_the_pixel_that_the_output_put_under_it),
        TEST(the_calibration_comes_before_the_rotation),
        TEST(a_finger_on_a_bar_is_beside_the_screen),
        TEST(a_device_covers_one_output_of_a_wall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
