#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "clients/rasterctl/calibrate_fit.h"

enum { COUNT = 5 };
static const struct fit_point targets[COUNT] = {{100, 60}, {700, 60}, {700, 420}, {100, 420}, {400, 240}};

/* A panel that is wired in one of the eight ways, skewed, and uses only `range` of its scale. */
static struct fit_sample touch(struct fit_point target, int wiring, double range)
{
    double x = target.x / 800, y = target.y / 480 + 0.05 * x;
    x = wiring & 1 ? 1 - x : x;
    y = wiring & 2 ? 1 - y : y;
    return (struct fit_sample){{0.03 + range * (wiring & 4 ? y : x), 0.06 + range * (wiring & 4 ? x : y)},
                               target};
}

static void touch_all(struct fit_sample samples[COUNT], int wiring, double range)
{
    for (int i = 0; i < COUNT; i++)
        samples[i] = touch(targets[i], wiring, range);
}

static void test_any_wiring_is_undone(void **state)
{
    for (int i = 0; i < 16; i++) {
        double range = i < 8 ? 0.9 : 0.004;
        struct fit_sample samples[COUNT], elsewhere = touch((struct fit_point){790, 5}, i % 8, range);
        struct fit fit;
        touch_all(samples, i % 8, range);
        assert_true(fit_solve(samples, COUNT, &fit));
        assert_true(fit_worst_miss_squared(&fit, &elsewhere, 1) < 1e-12);
    }
}

/* The middle one of five is off by 10 pixels. Least squares shifts all by a fifth of that. */
static void test_an_error_is_shared(void **state)
{
    struct fit_sample samples[COUNT];
    struct fit fit;
    touch_all(samples, 5, 0.9);
    samples[4].target.x += 6;
    samples[4].target.y += 8;
    assert_true(fit_solve(samples, COUNT, &fit));
    assert_true(fabs(fit_worst_miss_squared(&fit, samples, 4) - 2 * 2) < 1e-6);
    assert_true(fabs(fit_worst_miss_squared(&fit, samples, COUNT) - 8 * 8) < 1e-6);
}

static void test_too_little_decides_nothing(void **state)
{
    struct fit_sample samples[COUNT];
    struct fit fit;
    touch_all(samples, 0, 0.9);
    assert_false(fit_solve(samples, 2, &fit));
    for (int i = 0; i < COUNT; i++)
        samples[i].raw.y = 0.1 + samples[i].raw.x / 2;
    assert_false(fit_solve(samples, COUNT, &fit));
    for (int i = 0; i < COUNT; i++)
        samples[i].raw.y = 0.7;
    assert_false(fit_solve(samples, COUNT, &fit));
    samples[1].raw.y = NAN;
    assert_false(fit_solve(samples, COUNT, &fit));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_wiring_is_undone),
        cmocka_unit_test(test_an_error_is_shared),
        cmocka_unit_test(test_too_little_decides_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
