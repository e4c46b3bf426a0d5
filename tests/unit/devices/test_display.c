/* The life of a frame, on a device that misbehaves in the ways that real ones do. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "fake_sysfs.h"
#include "output/backlight.h"
#include "output/display.h"

#include <cmocka.h>

enum { WIDTH = 40, HEIGHT = 30 };

struct rig {
    struct fake_sysfs sysfs;
    struct settings settings;
    struct problems problems;
    uint32_t memory[2][HEIGHT][WIDTH];
    struct outputs outputs;
    struct display display;
    int refusals, error; /* the next `refusals` commits fail with `error` */
    bool loses_events;
    int commits, buffer, damage_count; /* the last two are those of the last commit */
    struct box damaged;                /* and the union of its boxes */
    int power_offs, power_error;
    int shown, repaints, problem_changes;
    struct output_task task;
    int task_runs;
    struct timer quit;
};

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    struct rig *rig = container_of(display, struct rig, display);
    rig->commits++;
    rig->buffer = buffer;
    rig->damage_count = damage ? damage_count : -1;
    rig->damaged = (struct box){0};
    for (int i = 0; damage && i < damage_count; i++)
        rig->damaged = box_union(rig->damaged, damage[i]);
    if (rig->refusals > 0) {
        rig->refusals--;
        return rig->error;
    }
    if (!rig->loses_events)
        display_flipped(display, false);
    return 0;
}

static int power_off(struct display *display)
{
    struct rig *rig = container_of(display, struct rig, display);
    rig->power_offs++;
    return rig->power_error;
}

static void problem_changed(void *data)
{
    ((struct rig *)data)->problem_changes++;
}

static void quit(struct timer *timer)
{
    loop_quit(timer->loop);
}

/* Runs the timers that are due now. */
static void settle(struct rig *rig)
{
    timer_start(&rig->quit, now_ns());
    while (timer_running(&rig->quit))
        loop_run(rig->outputs.loop);
}

static void ignore(void *data, struct output *output)
{
}

static void shown(void *data, struct output *output)
{
    struct rig *rig = data;
    rig->shown++;
    loop_quit(rig->outputs.loop);
}

static void repaint(void *data, struct output *output)
{
    struct rig *rig = data;
    rig->repaints++;
    loop_quit(rig->outputs.loop);
}

static int set_up(void **state)
{
    static const struct output_backend backend = {.commit = commit, .power_off = power_off};
    static const struct output_listener listener = {ignore, ignore, shown, repaint};
    struct rig *rig = test_calloc(1, sizeof *rig);
    fake_sysfs_enter(&rig->sysfs);
    rig->problems = (struct problems){.changed = problem_changed, .data = rig};
    list_init(&rig->problems.list);
    outputs_init(&rig->outputs, loop_create(), &rig->settings, &rig->problems);
    rig->outputs.listener = &listener;
    rig->outputs.data = rig;
    rig->outputs.backlight_class = FAKE_CLASS;
    timer_init(&rig->quit, rig->outputs.loop, quit);
    rig->display = (struct display){
        .output = {.backend = &backend, .name = "DSI-1", .refresh_mhz = 1000000, .format = format_at(0)},
        .width = WIDTH,
        .height = HEIGHT,
        .buffer_count = 2,
        .memory = {(uint8_t *)rig->memory[0], (uint8_t *)rig->memory[1]},
        .pitch = {4 * WIDTH, 4 * WIDTH},
    };
    display_add(&rig->display, &rig->outputs);
    *state = rig;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    display_remove(&rig->display);
    outputs_finish(&rig->outputs);
    assert_null(problems_worst(&rig->problems));
    loop_destroy(rig->outputs.loop);
    fake_sysfs_leave(&rig->sysfs);
    test_free(rig);
    return 0;
}

/* Takes one frame with one damaged box from acquiring to `shown`, and returns the buffer it was given. */
static struct scanout show_frame(struct rig *rig)
{
    struct output *output = &rig->display.output;
    struct scanout scanout, another;
    int shown_before = rig->shown;
    assert_true(output_acquire(output, &scanout));
    output_present(output, &(struct box){0, 0, 1, 1}, 1);
    assert_int_equal(rig->shown, shown_before);
    assert_false(output_acquire(output, &another));
    while (rig->shown == shown_before)
        assert_int_equal(loop_run(rig->outputs.loop), 0);
    assert_int_equal(rig->buffer, scanout.index);
    return scanout;
}

static void buffers_alternate_and_damage_follows_a_whole_frame(void **state)
{
    struct rig *rig = *state;
    for (int frame = 0; frame < 5; frame++) {
        struct scanout scanout = show_frame(rig);
        assert_int_equal(scanout.index, frame % 2);
        assert_int_equal(scanout.stale, frame < 2);
        assert_int_equal(rig->damage_count, frame == 0 ? -1 : 1);
    }
    assert_false(timer_running(&rig->display.timer));
    assert_false(timer_running(&rig->display.recovery));
}

static void only_flips_without_a_vblank_are_held_back(void **state)
{
    struct rig *rig = *state;
    struct display *display = &rig->display;
    display->output.refresh_mhz = 1;
    show_frame(rig);

    rig->loses_events = true;
    assert_true(output_acquire(&display->output, &(struct scanout){0}));
    output_present(&display->output, NULL, 0);
    display_flipped(display, true);
    assert_true(display->timer.when <= now_ns());
    int64_t tick = display->timer.when;
    loop_run(rig->outputs.loop);

    assert_true(output_acquire(&display->output, &(struct scanout){0}));
    output_present(&display->output, NULL, 0);
    display_flipped(display, false);
    assert_int_equal(display->timer.when, tick + 1000 * NS_PER_S);
}

static void a_busy_commit_is_tried_again(void **state)
{
    struct rig *rig = *state;
    rig->refusals = 1;
    rig->error = -EBUSY;
    assert_int_equal(show_frame(rig).index, 0);
    assert_int_equal(rig->commits, 2);
    assert_int_equal(show_frame(rig).index, 1);
}

static void a_device_that_stays_busy_does_not_hold_the_frame_forever(void **state)
{
    struct rig *rig = *state;
    rig->refusals = INT32_MAX;
    rig->error = -EBUSY;
    show_frame(rig);
    assert_true(timer_running(&rig->display.recovery));
    rig->refusals = 0;
    assert_int_equal(show_frame(rig).index, 0);
    assert_false(timer_running(&rig->display.recovery));
}

static void a_lost_event_times_out_and_a_late_one_is_ignored(void **state)
{
    struct rig *rig = *state;
    rig->loses_events = true;
    assert_int_equal(show_frame(rig).index, 0);
    display_flipped(&rig->display, true);
    rig->loses_events = false;
    assert_int_equal(show_frame(rig).index, 1);
}

static void a_dropped_frame_is_asked_for_again_in_full(void **state)
{
    struct rig *rig = *state;
    show_frame(rig);
    rig->refusals = 1;
    rig->error = -EACCES;
    assert_int_equal(show_frame(rig).index, 1);
    while (rig->repaints == 0)
        loop_run(rig->outputs.loop);
    assert_int_equal(rig->display.output.missed_flips, 1);
    assert_int_equal(problems_worst(&rig->problems)->level, PROBLEM_ERROR);

    assert_int_equal(show_frame(rig).index, 1);
    assert_int_equal(rig->damage_count, -1);
    assert_null(problems_worst(&rig->problems));
}

static void a_display_that_keeps_failing_is_tried_less_often_and_reported_once(void **state)
{
    struct rig *rig = *state;
    rig->refusals = 7;
    rig->error = -EIO;
    for (int i = 0; i < 7; i++) {
        int64_t before = now_ns();
        show_frame(rig);
        assert_true(rig->display.recovery.when >= before + min_int(250 << i, 8000) * NS_PER_MS);
    }
    assert_int_equal(rig->problem_changes, 1);
}

static void a_display_that_fails_on_and_off_is_reported_only_a_few_times(void **state)
{
    struct rig *rig = *state;
    rig->error = -EIO;
    for (int frame = 0; frame < 40; frame++) {
        rig->refusals = frame % 2;
        show_frame(rig);
    }
    assert_int_equal(rig->problem_changes, 10);
    assert_int_equal(rig->display.output.missed_flips, 20);
    rig->refusals = 6;
    while (rig->refusals)
        show_frame(rig);
    assert_non_null(problems_worst(&rig->problems));
}

static void rotation_adds_to_the_panel_s_own_and_turns_the_damage(void **state)
{
    struct rig *rig = *state;
    struct output *output = &rig->display.output;
    show_frame(rig);
    show_frame(rig);
    rig->display.orientation = 270;
    rig->settings.rotation = 180;
    display_reconfigure(&rig->display);
    assert_true(output->rotation == 90 && output->width == HEIGHT && output->height == WIDTH);
    assert_true(show_frame(rig).stale);
    assert_int_equal(rig->damage_count, -1);
    show_frame(rig);
    assert_true(box_equal(rig->damaged, (struct box){WIDTH - 1, 0, WIDTH, 1}));

    rig->settings.output_count = 1;
    rig->settings.outputs[0] =
        (struct output_settings){.name = "dsi-1", .has_rotation = true, .rotation = 90};
    display_reconfigure(&rig->display);
    assert_true(output->rotation == 0 && output->width == WIDTH);
}

static void many_damaged_boxes_become_fewer_that_cover_them(void **state)
{
    struct rig *rig = *state;
    struct box boxes[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        boxes[i] = box_move((struct box){0, 0, 1, 1}, i % WIDTH, i / WIDTH);
    show_frame(rig);
    assert_true(output_acquire(&rig->display.output, &(struct scanout){0}));
    output_present(&rig->display.output, boxes, WIDTH * HEIGHT);
    assert_in_range(rig->damage_count, 1, DISPLAY_MAX_DAMAGE);
    assert_true(box_equal(rig->damaged, (struct box){0, 0, WIDTH, HEIGHT}));
}

static void run_task(struct output_task *task)
{
    container_of(task, struct rig, task)->task_runs++;
}

static void a_task_waits_for_the_painters_and_holds_off_the_next_frame(void **state)
{
    struct rig *rig = *state;
    struct output *output = &rig->display.output;
    struct scanout scanout;
    rig->task.run = run_task;
    outputs_defer(&rig->outputs, &rig->task);
    assert_false(output_acquire(output, &scanout));
    settle(rig);
    assert_true(rig->task_runs == 1 && rig->shown == 1);

    assert_true(output_acquire(output, &scanout));
    outputs_defer(&rig->outputs, &rig->task);
    outputs_defer(&rig->outputs, &rig->task);
    settle(rig);
    assert_int_equal(rig->task_runs, 1);
    output_present(output, NULL, 0);
    settle(rig);
    assert_int_equal(rig->task_runs, 2);
}

static void a_dark_display_rests_and_lights_up_only_with_a_whole_frame(void **state)
{
    struct rig *rig = *state;
    struct display *display = &rig->display;
    add_backlight("pwm", "raw", "200", "soc", "name");
    outputs_set_power(&rig->outputs, false);
    assert_false(output_acquire(&display->output, &(struct scanout){0}));
    settle(rig);
    assert_true(rig->power_offs == 1 && rig->commits == 0);
    assert_false(timer_running(&display->timer) || timer_running(&display->recovery) ||
                 timer_running(&display->light_timer));

    outputs_set_power(&rig->outputs, true);
    settle(rig);
    assert_int_equal(rig->repaints, 1);
    assert_int_equal(number_in("class/pwm/bl_power"), 4);
    show_frame(rig);
    assert_int_equal(rig->damage_count, -1);
    assert_int_equal(number_in("class/pwm/bl_power"), 0);
    assert_int_equal(number_in("class/pwm/brightness"), 1);
}

static void a_display_that_cannot_turn_off_goes_black_after_the_frame_under_way(void **state)
{
    struct rig *rig = *state;
    static const uint32_t black[HEIGHT][WIDTH];
    memset(rig->memory, 0x77, sizeof rig->memory);
    rig->power_error = -EINVAL;
    show_frame(rig);
    assert_true(output_acquire(&rig->display.output, &(struct scanout){0}));
    outputs_set_power(&rig->outputs, false);
    settle(rig);
    assert_int_equal(rig->power_offs, 0);
    output_present(&rig->display.output, NULL, 0);
    while (rig->shown < 3)
        loop_run(rig->outputs.loop);
    assert_true(rig->power_offs == 1 && rig->commits == 3);
    assert_memory_equal(rig->memory[rig->buffer], black, sizeof black);

    outputs_set_power(&rig->outputs, true);
    assert_false(show_frame(rig).stale);
    assert_int_equal(rig->damage_count, -1);
    assert_true(show_frame(rig).stale);
}

static void brightness_goes_to_the_backlight_or_else_into_the_pixels(void **state)
{
    struct rig *rig = *state;
    show_frame(rig);
    show_frame(rig);
    outputs_set_brightness(&rig->outputs, 0.25);
    settle(rig);
    settle(rig);
    assert_int_equal(rig->repaints, 1);
    for (int i = 0; i < 2; i++) {
        struct scanout scanout = show_frame(rig);
        assert_true(scanout.stale && scanout.dimming == 192);
    }

    add_backlight("switch", "raw", "1", "gpio", "name");
    outputs_set_brightness(&rig->outputs, 0.5);
    assert_int_equal(show_frame(rig).dimming, 128);

    add_backlight("pwm", "platform", "200", "soc", "name");
    outputs_set_brightness(&rig->outputs, 0.5);
    assert_int_equal(show_frame(rig).dimming, 0);
    assert_int_equal(number_in("class/pwm/brightness"), 100);
    assert_null(problems_worst(&rig->problems));

    assert_int_equal(unlink("class/pwm/brightness"), 0);
    outputs_set_brightness(&rig->outputs, 0.75);
    assert_int_equal(show_frame(rig).dimming, 64);
    assert_int_equal(problems_worst(&rig->problems)->level, PROBLEM_WARNING);
}

static void dim_to(struct rig *rig, double ceiling)
{
    outputs_set_ceiling(&rig->outputs, ceiling);
    assert_int_equal(show_frame(rig).dimming, 0);
}

static void a_ceiling_gives_back_the_brightness_that_there_was(void **state)
{
    struct rig *rig = *state;
    show_frame(rig);
    outputs_set_ceiling(&rig->outputs, 0.25);
    assert_int_equal(show_frame(rig).dimming, 192);
    dim_to(rig, 1);

    add_backlight("pwm", "platform", "200", "soc", "name");
    struct backlight other_program = {rig->outputs.backlight_class, "pwm", 200};
    for (int level = 120; level <= 140; level += 20) {
        assert_int_equal(backlight_set_brightness(&other_program, level / 200.0), 0);
        dim_to(rig, 0.25);
        assert_int_equal(number_in("class/pwm/brightness"), 50);
        outputs_set_ceiling(&rig->outputs, 1);
        dim_to(rig, 0.25);
        dim_to(rig, 1);
        assert_int_equal(number_in("class/pwm/brightness"), level);
    }

    outputs_recall_backlights(&rig->outputs, &(struct backlight_levels){{{"other", 0.1}, {"pwm", 0.9}}});
    dim_to(rig, 0.25);
    dim_to(rig, 1);
    assert_int_equal(number_in("class/pwm/brightness"), 180);

    /* The panel takes up a backlight of a better kind while it is dim, and that keeps its own level. */
    dim_to(rig, 0.25);
    add_backlight("acpi", "firmware", "200", "acpi", "name");
    other_program = (struct backlight){rig->outputs.backlight_class, "acpi", 200};
    assert_int_equal(backlight_set_brightness(&other_program, 0.5), 0);
    dim_to(rig, 1);
    assert_int_equal(number_in("class/acpi/brightness"), 100);

    outputs_set_brightness(&rig->outputs, 0.1);
    dim_to(rig, 0.25);
    assert_int_equal(number_in("class/acpi/brightness"), 20);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(buffers_alternate_and_damage_follows_a_whole_frame),
        TEST(only_flips_without_a_vblank_are_held_back),
        TEST(a_busy_commit_is_tried_again),
        TEST(a_device_that_stays_busy_does_not_hold_the_frame_forever),
        TEST(a_lost_event_times_out_and_a_late_one_is_ignored),
        TEST(a_dropped_frame_is_asked_for_again_in_full),
        TEST(a_display_that_keeps_failing_is_tried_less_often_and_reported_once),
        TEST(a_display_that_fails_on_and_off_is_reported_only_a_few_times),
        TEST(rotation_adds_to_the_panel_s_own_and_turns_the_damage),
        TEST(many_damaged_boxes_become_fewer_that_cover_them),
        TEST(a_task_waits_for_the_painters_and_holds_off_the_next_frame),
        TEST(a_dark_display_rests_and_lights_up_only_with_a_whole_frame),
        TEST(a_display_that_cannot_turn_off_goes_black_after_the_frame_under_way),
        TEST(brightness_goes_to_the_backlight_or_else_into_the_pixels),
        TEST(a_ceiling_gives_back_the_brightness_that_there_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
