/* A device that never stops reporting. The linker puts it in the place of libevdev's reading. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "input/evdev.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_libevdev_next_event(struct libevdev *evdev, unsigned flags, struct kernel_event *event);

int __wrap_libevdev_next_event(struct libevdev *evdev, unsigned flags, struct kernel_event *event)
{
    *event = (struct kernel_event){.type = EV_SYN, .code = SYN_REPORT};
    return mock_type(int);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int read_once(void)
{
    static const struct profile plain;
    return evdev_reader_read(&(struct evdev_reader){.profile = &plain});
}

static void an_endless_stream_is_read_in_turns(void **state)
{
    will_return_always(__wrap_libevdev_next_event, LIBEVDEV_READ_STATUS_SUCCESS);
    assert_int_equal(read_once(), 1);
}

static void an_empty_queue_and_a_lost_device_are_told_apart(void **state)
{
    will_return(__wrap_libevdev_next_event, -EAGAIN);
    assert_int_equal(read_once(), 0);
    will_return(__wrap_libevdev_next_event, -ENODEV);
    assert_int_equal(read_once(), -ENODEV);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_stream_is_read_in_turns),
        cmocka_unit_test(an_empty_queue_and_a_lost_device_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
