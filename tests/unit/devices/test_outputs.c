/* The choice of backend and mode, and the headless output. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/kms_card.h"

#include <cmocka.h>

static void ignore(void *data, struct output *output)
{
}

static void quit(void *loop, struct output *output)
{
    loop_quit(loop);
}

static int create(struct loop *loop, const char *choice, struct outputs **outputs)
{
    static const struct output_listener listener = {.removed = ignore, .shown = quit};
    static struct settings settings;
    static struct problems problems;
    settings.isa = isa_best();
    snprintf(settings.output, sizeof settings.output, "%s", choice);
    problems_init(&problems);
    return outputs_create(loop, &settings, &problems, &listener, loop, outputs);
}

static void malformed_choices_are_refused(void **loop)
{
    const char *choices[] = {
        "",
        "x11",
        "drm:",
        "drmx",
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

    setenv("RASTERD_KMS", "lagacy", 1);
    assert_int_equal(create(*loop, "drm:/dev/null", &outputs), -EINVAL);
    unsetenv("RASTERD_KMS");
}

static void a_useless_card_means_no_output_and_no_error(void **loop)
{
    const char *choices[] = {"drm:/dev/null", "drm:/dev/null/absent"};
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++) {
        struct outputs *outputs;
        assert_int_equal(create(*loop, choices[i], &outputs), 0);
        assert_true(list_empty(outputs_list(outputs)));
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

static void the_live_mode_is_kept_if_the_monitor_has_its_size(void **state)
{
    drmModeModeInfo modes[] = {
        {.hdisplay = 1920, .vdisplay = 1080},
        {.hdisplay = 1366, .vdisplay = 768, .type = DRM_MODE_TYPE_PREFERRED},
    };
    const drmModeConnector connector = {.modes = modes, .count_modes = 2};
    const drmModeModeInfo live = {.hdisplay = 1920, .vdisplay = 1080, .clock = 74250};
    const drmModeModeInfo foreign = {.hdisplay = 1920, .vdisplay = 1200};

    assert_int_equal(kms_mode_choose(&connector, &live, "vc4").clock, 74250);
    assert_int_equal(kms_mode_choose(&connector, &foreign, "vc4").hdisplay, 1366);
    assert_int_equal(kms_mode_choose(&connector, NULL, "vc4").hdisplay, 1366);
    modes[1].type = 0;
    assert_int_equal(kms_mode_choose(&connector, NULL, "vc4").hdisplay, 1920);
}

static void refresh_rates_follow_the_timings(void **state)
{
    const drmModeModeInfo vga = {.clock = 25175, .htotal = 800, .vtotal = 525};
    const drmModeModeInfo interlaced = {
        .clock = 74250, .htotal = 2640, .vtotal = 1125, .flags = DRM_MODE_FLAG_INTERLACE};
    const drmModeModeInfo spi_panel = {.clock = 1, .htotal = 320, .vtotal = 240};
    assert_int_equal(kms_mode_refresh_mhz(&vga), 59940);
    assert_int_equal(kms_mode_refresh_mhz(&interlaced), 50000);
    assert_int_equal(kms_mode_refresh_mhz(&spi_panel), 60000);
    assert_int_equal(kms_mode_refresh_mhz(&(drmModeModeInfo){0}), 60000);
}

static int set_up(void **loop)
{
    *loop = loop_create();
    return 0;
}

static int tear_down(void **loop)
{
    loop_destroy(*loop);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_choices_are_refused),
        cmocka_unit_test(a_useless_card_means_no_output_and_no_error),
        cmocka_unit_test(headless_keeps_a_frame_in_each_buffer),
        cmocka_unit_test(the_live_mode_is_kept_if_the_monitor_has_its_size),
        cmocka_unit_test(refresh_rates_follow_the_timings),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
