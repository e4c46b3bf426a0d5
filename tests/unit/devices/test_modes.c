/* Which mode a connector gets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/util.h"
#include "output/kms_mode.h"

#include <cmocka.h>

#define MODE(width, height, hz, ...)                                                                         \
    {                                                                                                        \
        .hdisplay = (width), .vdisplay = (height), .htotal = 5000, .vtotal = 3000, .clock = (hz)*15000,      \
        __VA_ARGS__                                                                                          \
    }
#define PREFERRED .type = DRM_MODE_TYPE_PREFERRED
#define MONITOR(list) (&(const drmModeConnector){.modes = (list), .count_modes = ARRAY_LENGTH(list)})
#define TOLD(...) (&(const struct output_settings){__VA_ARGS__})
#define LIVE(...) (&(const drmModeModeInfo)MODE(__VA_ARGS__))

static drmModeModeInfo television[] = {
    MODE(3840, 2160, 30, PREFERRED),
    MODE(1920, 1080, 120),
    MODE(1920, 1080, 30, .flags = DRM_MODE_FLAG_INTERLACE),
    MODE(1920, 1080, 60),
    MODE(1920, 1080, 50),
    MODE(1280, 720, 60),
};
static const drmModeConnector unplugged;

static drmModeModeInfo choose(const drmModeConnector *connector, const drmModeModeInfo *live,
                              const struct output_settings *settings)
{
    drmModeModeInfo mode;
    assert_true(kms_mode_choose(connector, live, settings, "vc4", &mode));
    return mode;
}

static void assert_mode(drmModeModeInfo mode, int width, int height, int hz)
{
    assert_int_equal(mode.hdisplay, width);
    assert_int_equal(mode.vdisplay, height);
    assert_int_equal((kms_mode_refresh_mhz(&mode) + 500) / 1000, hz);
    assert_false(mode.flags & DRM_MODE_FLAG_INTERLACE);
}

static void the_live_mode_is_kept_if_the_monitor_has_its_size(void **state)
{
    drmModeModeInfo modes[] = {MODE(1920, 1080, 60), MODE(1366, 768, 60, PREFERRED)};
    assert_mode(choose(MONITOR(modes), LIVE(1920, 1080, 30), TOLD()), 1920, 1080, 30);
    assert_mode(choose(MONITOR(modes), LIVE(1600, 900, 60), TOLD()), 1366, 768, 60);
    assert_mode(choose(MONITOR(modes), NULL, TOLD()), 1366, 768, 60);
    assert_mode(choose(MONITOR(modes), LIVE(1920, 1080, 30), TOLD(.preferred = true)), 1366, 768, 60);
    modes[1].type = 0;
    assert_mode(choose(MONITOR(modes), NULL, TOLD()), 1920, 1080, 60);
}

static void large_displays_get_1080p_unless_told(void **state)
{
    assert_mode(choose(MONITOR(television), NULL, TOLD()), 1920, 1080, 60);
    assert_mode(choose(MONITOR(television), LIVE(3840, 2160, 30), TOLD()), 1920, 1080, 60);
    assert_mode(choose(MONITOR(television), LIVE(1280, 720, 60), TOLD()), 1920, 1080, 60);
    assert_mode(choose(MONITOR(television), LIVE(1920, 1080, 50), TOLD()), 1920, 1080, 50);
    assert_mode(choose(MONITOR(television), NULL, TOLD(.preferred = true)), 3840, 2160, 30);

    drmModeModeInfo panel[] = {MODE(2560, 1600, 60, PREFERRED), television[2]};
    assert_mode(choose(MONITOR(panel), NULL, TOLD()), 2560, 1600, 60);
}

static void a_configured_mode_is_one_that_is_offered(void **state)
{
    struct output_settings told = {.mode_width = 1920, .mode_height = 1080};
    assert_mode(choose(MONITOR(television), LIVE(1280, 720, 60), &told), 1920, 1080, 60);
    assert_mode(choose(MONITOR(television), LIVE(1920, 1080, 50), &told), 1920, 1080, 50);
    told.mode_mhz = 119880;
    assert_mode(choose(MONITOR(television), LIVE(1920, 1080, 50), &told), 1920, 1080, 120);

    drmModeModeInfo mode;
    told.mode_mhz = 75000;
    assert_false(kms_mode_choose(MONITOR(television), NULL, &told, "vc4", &mode));
    assert_mode(mode, 1920, 1080, 60);
    told.forced = true;
    assert_mode(choose(MONITOR(television), NULL, &told), 1920, 1080, 75);
}

static void without_an_edid_timings_are_the_standard_ones(void **state)
{
    drmModeModeInfo guesses[] = {MODE(1024, 768, 60), MODE(800, 600, 60)};
    drmModeModeInfo mode = choose(MONITOR(guesses), NULL, TOLD(.mode_width = 1920, .mode_height = 1080));
    assert_int_equal(mode.clock, 148500);
    assert_mode(mode, 1920, 1080, 60);
    assert_mode(choose(&unplugged, NULL, TOLD(.forced = true)), 1024, 768, 60);
    assert_mode(choose(&unplugged, LIVE(800, 480, 60), TOLD(.forced = true)), 800, 480, 60);

    /* VESA's DMT lists these two with reduced blanking. */
    const drmModeModeInfo listed[] = {{154000, 1920, 1968, 2000, 2080, 0, 1200, 1203, 1209, 1235},
                                      {71000, 1280, 1328, 1360, 1440, 0, 800, 803, 809, 823}};
    for (size_t i = 0; i < ARRAY_LENGTH(listed); i++) {
        mode = choose(&unplugged, NULL,
                      TOLD(.mode_width = listed[i].hdisplay, .mode_height = listed[i].vdisplay));
        assert_memory_equal(&mode, &listed[i], offsetof(drmModeModeInfo, vrefresh));
    }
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

static void a_refused_mode_gives_way_to_ever_lighter_ones_and_comes_back_last(void **state)
{
    static const int expected[][3] = {{1920, 1080, 60}, {1920, 1080, 50}, {1280, 720, 60}, {3840, 2160, 30}};
    struct kms_fallback fallback = {0};
    drmModeModeInfo mode = television[0];
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
        assert_true(kms_mode_fall_back(MONITOR(television), "vc4", &fallback, &mode));
        assert_mode(mode, expected[i][0], expected[i][1], expected[i][2]);
    }
    assert_false(kms_mode_fall_back(MONITOR(television), "vc4", &fallback, &mode));
    assert_mode(mode, 3840, 2160, 30);
}

static void a_fallback_may_be_larger_but_is_never_the_refused_mode(void **state)
{
    drmModeModeInfo modes[] = {MODE(1366, 768, 60, PREFERRED), MODE(800, 600, 60)};
    struct kms_fallback fallback = {0};
    drmModeModeInfo mode = MODE(320, 200, 60);
    assert_true(kms_mode_fall_back(MONITOR(modes), "bochs-drm", &fallback, &mode));
    assert_mode(mode, 1360, 768, 60);
    assert_true(kms_mode_fall_back(MONITOR(modes), "bochs-drm", &(struct kms_fallback){0}, &mode));
    assert_mode(mode, 800, 600, 60);
    assert_true(kms_mode_fall_back(&unplugged, "vc4", &(struct kms_fallback){0}, &mode));
    assert_mode(mode, 1024, 768, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_live_mode_is_kept_if_the_monitor_has_its_size),
        cmocka_unit_test(large_displays_get_1080p_unless_told),
        cmocka_unit_test(a_configured_mode_is_one_that_is_offered),
        cmocka_unit_test(a_refused_mode_gives_way_to_ever_lighter_ones_and_comes_back_last),
        cmocka_unit_test(a_fallback_may_be_larger_but_is_never_the_refused_mode),
        cmocka_unit_test(without_an_edid_timings_are_the_standard_ones),
        cmocka_unit_test(refresh_rates_follow_the_timings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
