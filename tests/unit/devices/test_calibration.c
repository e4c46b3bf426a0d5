/* Calibrations on disk. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/calibration.h"

#include <cmocka.h>

static const struct profile left = {"../Touch screen", "usb-1/input0", "222a:0001"};
static const struct profile right = {"../Touch screen", "usb-2/input0", "222a:0001"};

static int set_up(void **state)
{
    *state = test_malloc(64);
    snprintf(*state, 64, "/tmp/rasterd-calibration-XXXXXX");
    return !mkdtemp(*state);
}

/* It fails if anything else was left in the folder. */
static int tear_down(void **state)
{
    int failed = calibration_remove(*state, &left) || calibration_remove(*state, &right) || rmdir(*state);
    test_free(*state);
    return failed;
}

static void assert_loads(const char *folder, const struct profile *profile, int error, double xx)
{
    struct input_matrix matrix;
    struct calibration_path path;
    assert_int_equal(calibration_load(folder, profile, &matrix, &path), error);
    assert_float_equal(matrix.xx, xx, 1e-7);
}

static void it_follows_a_device_to_any_port_but_twins_keep_their_own(void **state)
{
    const char *folder = *state;
    assert_loads(folder, &left, -ENOENT, 1);
    assert_int_equal(calibration_save(folder, &left, false, &(struct input_matrix){.xx = 1.234567, .yy = 1}),
                     0);
    assert_loads(folder, &right, 0, 1.234567);
    assert_int_equal(calibration_save(folder, &right, true, &(struct input_matrix){.xx = -2, .yy = 1}), 0);
    assert_int_equal(calibration_save(folder, &right, false, &(struct input_matrix){.xx = -3, .yy = 1}), 0);
    assert_loads(folder, &left, 0, 1.234567);
    assert_loads(folder, &right, 0, -3);
    assert_int_equal(calibration_remove(folder, &right), 0);
    assert_loads(folder, &right, -ENOENT, 1);
}

static void a_damaged_file_gives_the_identity(void **state)
{
    static const char *const texts[] = {"\xef\xbb\xbf# edited\r\n2\t0 0\r\n\r\n0 1 0 # y\r\n",
                                        "",
                                        "2 0 0 0 1",
                                        "2 0 0 0 1 0 0",
                                        "2 0 nan 0 1 0",
                                        "2 2 0 1 1 0",
                                        "2,5 0 0 0 1 0"};
    struct input_matrix matrix;
    struct calibration_path path;
    calibration_load(*state, &left, &matrix, &path);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        FILE *file = fopen(path.text, "we");
        assert_non_null(file);
        fputs(texts[i], file);
        fclose(file);
        assert_loads(*state, &left, i ? -EBADMSG : 0, i ? 1 : 2);
    }
    assert_int_equal(calibration_save(path.text, &left, false, &matrix), -ENOTDIR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_follows_a_device_to_any_port_but_twins_keep_their_own, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_damaged_file_gives_the_identity, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
