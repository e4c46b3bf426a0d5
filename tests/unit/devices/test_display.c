/* The life of a frame, on a device that misbehaves in the ways that real ones do. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "output/display.h"

#include <cmocka.h>

struct rig {
    struct outputs outputs;
    struct display display;
    int refusals, error; /* the next `refusals` commits fail with `error` */
    bool loses_events;
    int commits, buffer, damage_count; /* the last two are those of the last commit */
    int shown, repaints;
};

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    struct rig *rig = container_of(display, struct rig, display);
    rig->commits++;
    rig->buffer = buffer;
    rig->damage_count = damage ? damage_count : -1;
    if (rig->refusals > 0) {
        rig->refusals--;
        return rig->error;
    }
    if (!rig->loses_events)
        display_flipped(display, false);
    return 0;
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
    static const struct output_backend backend = {.commit = commit};
    static const struct output_listener listener = {ignore, ignore, shown, repaint};
    struct rig *rig = test_calloc(1, sizeof *rig);
    rig->outputs = (struct outputs){.loop = loop_create(), .listener = &listener, .data = rig};
    list_init(&rig->outputs.list);
    rig->display.output = (struct output){.backend = &backend, .name = "test", .refresh_mhz = 200000};
    display_add(&rig->display, &rig->outputs);
    *state = rig;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    display_remove(&rig->display);
    loop_destroy(rig->outputs.loop);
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
    assert_int_equal(loop_run(rig->outputs.loop), 0);
    assert_int_equal(rig->shown, shown_before + 1);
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
    output_present(&display->output, NULL, 0);
    display_flipped(display, true);
    assert_true(display->timer.when <= now_ns());
    int64_t tick = display->timer.when;
    loop_run(rig->outputs.loop);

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
    loop_run(rig->outputs.loop);
    assert_int_equal(rig->repaints, 1);

    assert_int_equal(show_frame(rig).index, 1);
    assert_int_equal(rig->damage_count, -1);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
