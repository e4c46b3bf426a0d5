/* Which backlight belongs to an output, and what is written to it. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "fake_sysfs.h"
#include "output/backlight.h"

#include <cmocka.h>

static int set_up(void **state)
{
    *state = test_malloc(sizeof(struct fake_sysfs));
    fake_sysfs_enter(*state);
    return 0;
}

static int tear_down(void **state)
{
    fake_sysfs_leave(*state);
    test_free(*state);
    return 0;
}

static void assert_finds(const char *output, const char *choice, const char *name)
{
    struct backlight backlight;
    assert_int_equal(backlight_find(&backlight, FAKE_CLASS, output, choice), *name ? 0 : -ENOENT);
    assert_string_equal(backlight.name, name);
}

static void a_built_in_panel_gets_the_best_backlight_that_is_not_another_s(void **state)
{
    assert_finds("eDP-1", "", "");
    add_backlight("intel", "raw", "100", "card0-eDP-1", "edid");
    add_backlight("tft", "raw", "100", "spi0.0", "graphics/fb1/name");
    assert_finds("DSI-1", "", "");
    add_backlight("pwm", "raw", "100", "soc", "name");
    assert_finds("DSI-1", "", "pwm");
    add_backlight("vendor", "platform", "100", "vendor", "name");
    assert_finds("DSI-1", "", "vendor");
    add_backlight("acpi", "firmware", "100", "acpi", "name");
    assert_finds("DSI-1", "", "acpi");
    assert_finds("fb0", "", "acpi");

    assert_finds("eDP-1", "", "intel");
    assert_finds("fb1", "", "tft");
    assert_finds("DP-1", "", "");
    assert_finds("HDMI-A-1", "", "");
    assert_finds("headless", "", "");
}

static void the_settings_overrule_the_choice(void **state)
{
    add_backlight("pwm", "raw", "100", "soc", "name");
    assert_finds("HDMI-A-1", "pwm", "pwm");
    assert_finds("DSI-1", "None", "");
    struct backlight backlight;
    assert_int_equal(backlight_find(&backlight, FAKE_CLASS, "DSI-1", "missing"), -ENOENT);
    assert_int_equal(backlight_find(&backlight, FAKE_CLASS, "DSI-1", "../class/pwm"), -ENOENT);
}

static void levels_are_rounded_and_only_zero_is_dark(void **state)
{
    add_backlight("pwm", "raw", "255", "soc", "name");
    struct backlight backlight;
    assert_int_equal(backlight_find(&backlight, FAKE_CLASS, "DSI-1", ""), 0);
    static const struct {
        double brightness;
        long level;
    } cases[] = {{1, 255}, {0, 0}, {0.001, 1}, {0.25, 64}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(backlight_set_brightness(&backlight, cases[i].brightness), 0);
        assert_int_equal(number_in("class/pwm/brightness"), cases[i].level);
    }
    assert_int_equal(backlight_set_power(&backlight, false), 0);
    assert_int_equal(number_in("class/pwm/bl_power"), 4);
    assert_int_equal(number_in("class/pwm/brightness"), 64);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_built_in_panel_gets_the_best_backlight_that_is_not_another_s),
        TEST(the_settings_overrule_the_choice),
        TEST(levels_are_rounded_and_only_zero_is_dark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
