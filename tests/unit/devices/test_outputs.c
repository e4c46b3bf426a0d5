/* The choice of backend, the answer to hot-plug events, and the headless output. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "output/hotplug.h"
#include "output/output.h"

#include <cmocka.h>

static struct settings settings;
static struct problems problems;

static void ignore(void *data, struct output *output)
{
}

static void quit(void *loop, struct output *output)
{
    loop_quit(loop);
}

static int create(struct loop *loop, const char *choice, struct outputs **outputs)
{
    static const struct output_listener listener = {.added = quit, .removed = ignore, .shown = quit};
    settings = (struct settings){.isa = isa_best()};
    snprintf(settings.output, sizeof settings.output, "%s", choice);
    return outputs_create(loop, &settings, &problems, &listener, loop, outputs);
}

static void malformed_choices_are_refused(void **loop)
{
    const char *choices[] = {
        "",
        "x11",
        "drm:",
        "drmx",
        "fbdev:",
        "auto:1",
        "headless",
        "headless:",
        "headless:640",
        "headless:640x",
        "headless:0x480",
        "headless:640x-1",
        "headless:640x480x3",
        "headless:16385x1",
        "headless:4294967936x480",
    };
    struct outputs *outputs;
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++)
        assert_int_equal(create(*loop, choices[i], &outputs), -EINVAL);
}

static void a_useless_device_is_a_problem_that_names_it(void **loop)
{
    const char *choices[] = {"drm:/dev/null", "drm:/dev/null/absent", "fbdev:/dev/null"};
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++) {
        struct outputs *outputs;
        assert_int_equal(create(*loop, choices[i], &outputs), 0);
        assert_true(list_empty(outputs_list(outputs)));
        const struct problem *worst = problems_worst(&problems);
        assert_int_equal(worst->level, PROBLEM_ERROR);
        assert_non_null(strstr(worst->message, strchr(choices[i], '/')));
        problems_finish(&problems);
        outputs_destroy(outputs);
    }
}

static void headless_keeps_a_frame_in_each_buffer(void **loop)
{
    struct outputs *outputs;
    assert_int_equal(create(*loop, "Headless:67X3", &outputs), 0);
    struct output *output = container_of(outputs_list(outputs)->next, struct output, link);
    assert_int_equal(output->width, 67);
    assert_int_equal(output->height, 3);

    const struct box corner = {66, 2, 67, 3};
    for (uint32_t frame = 0; frame < 4; frame++) {
        struct scanout scanout;
        assert_true(output_acquire(output, &scanout));
        if (!scanout.stale)
            assert_int_equal(((uint32_t *)(scanout.memory + 2 * scanout.pitch))[66], frame - 2);
        scanout_write(&scanout, corner, &frame, 1);
        output_present(output, &corner, 1);
        assert_false(output_acquire(output, &scanout));
        loop_run(*loop);
    }
    outputs_destroy(outputs);
}

static void a_reload_changes_the_backend(void **loop)
{
    struct outputs *outputs;
    assert_int_equal(create(*loop, "fbdev:/dev/null/absent", &outputs), 0);
    snprintf(settings.output, sizeof settings.output, "headless:30x20");
    settings.rotation = 90;
    outputs_reconfigure(outputs);
    loop_run(*loop);
    assert_int_equal(container_of(outputs_list(outputs)->next, struct output, link)->width, 20);
    assert_null(problems_worst(&problems));
    outputs_destroy(outputs);
}

/* Returns how many scans in a row probe when each causes the next event, and the last delay. */
static int echo(struct hotplug *hotplug, int64_t *now, bool changing, int64_t *delay)
{
    int probes = 0;
    for (int i = 0; i < 100; i++) {
        *delay = hotplug_heard(hotplug, *now) - *now;
        probes += hotplug_may_probe(hotplug);
        *now += *delay + 300 * NS_PER_MS;
        hotplug_scanned(hotplug, *now, changing);
    }
    return probes;
}

static void probing_that_causes_events_dies_down(void **state)
{
    struct hotplug hotplug = {0};
    int64_t now = NS_PER_S, delay;
    assert_int_equal(echo(&hotplug, &now, false, &delay), 4);

    now += NS_PER_S;
    assert_int_equal(hotplug_heard(&hotplug, now) - now, 100 * NS_PER_MS);
    assert_true(hotplug_may_probe(&hotplug));

    /* A loose cable is followed, but slowly. */
    assert_int_equal(echo(&hotplug, &now, true, &delay), 100);
    assert_int_equal(delay, 3200 * NS_PER_MS);
}

static int set_up(void **loop)
{
    problems_init(&problems);
    *loop = loop_create();
    return 0;
}

static int tear_down(void **loop)
{
    problems_finish(&problems);
    loop_destroy(*loop);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_choices_are_refused),
        cmocka_unit_test(a_useless_device_is_a_problem_that_names_it),
        cmocka_unit_test(headless_keeps_a_frame_in_each_buffer),
        cmocka_unit_test(a_reload_changes_the_backend),
        cmocka_unit_test(probing_that_causes_events_dies_down),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
