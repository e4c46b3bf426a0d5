/* Reads the devices that udev announces through libinput, and reports them to the seat. */
#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <libinput.h>
#include <libudev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"
#include "input/keyboard.h"
#include "input/seat.h"

/* What libinput reports for one notch: of a wheel, and of a scroll by finger. */
#define WHEEL_NOTCH 120.0
#define FINGER_NOTCH 15.0

/* The loop's thread. */
struct input {
    struct seat seat;
    struct libinput *libinput;
    struct xkb_keymap *keymap; /* NULL if there is none; pointers work without */
    struct watch watch;
    struct timer first_events;
    struct list devices;
};

/* The loop's thread. It is its libinput device's user data. */
struct device {
    struct list link;
    struct keyboard *keyboard; /* NULL without keys */
};

static int open_device(const char *path, int flags, void *data)
{
    int fd = open(path, flags | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    int error = errno;
    log_warning("cannot open %s: %s%s", path, strerror(error),
                error == EACCES ? "; the daemon's user needs the group input" : "");
    return -error;
}

static void close_device(int fd, void *data)
{
    close(fd);
}

static const struct libinput_interface direct_access = {open_device, close_device};

__attribute__((format(printf, 3, 0))) static void log_libinput(struct libinput *libinput,
                                                               enum libinput_log_priority priority,
                                                               const char *format, va_list arguments)
{
    char line[256];
    vsnprintf(line, sizeof line, format, arguments);
    log_warning("libinput: %.*s", (int)strcspn(line, "\n"), line);
}

static void add_device(struct input *input, struct libinput_device *handle)
{
    const char *name = libinput_device_get_name(handle);
    struct device *device = calloc(1, sizeof *device);
    if (!device) {
        log_error("no memory for the input device %s", name);
        return;
    }
    list_insert_before(&input->devices, &device->link);
    libinput_device_set_user_data(handle, device);
    log_info("input %s: %s", libinput_device_get_sysname(handle), name);

    if (input->keymap && libinput_device_has_capability(handle, LIBINPUT_DEVICE_CAP_KEYBOARD)) {
        device->keyboard = keyboard_create(&input->seat, input->keymap);
        if (!device->keyboard)
            log_error("no memory for the keys of %s", name);
    }
    if (libinput_device_config_tap_get_finger_count(handle) > 0)
        libinput_device_config_tap_set_enabled(handle, LIBINPUT_CONFIG_TAP_ENABLED);
}

static void destroy_device(struct device *device)
{
    if (!device)
        return;
    keyboard_destroy(device->keyboard);
    list_remove(&device->link);
    free(device);
}

static void handle_key(struct device *device, struct libinput_event_keyboard *event)
{
    if (device && device->keyboard)
        keyboard_key(device->keyboard, libinput_event_keyboard_get_key(event),
                     libinput_event_keyboard_get_key_state(event) == LIBINPUT_KEY_STATE_PRESSED);
}

static double notches(struct libinput_event_pointer *event, enum libinput_pointer_axis axis, bool wheel)
{
    if (!libinput_event_pointer_has_axis(event, axis))
        return 0;
    return wheel ? libinput_event_pointer_get_scroll_value_v120(event, axis) / WHEEL_NOTCH
                 : libinput_event_pointer_get_scroll_value(event, axis) / FINGER_NOTCH;
}

static void handle_pointer(struct seat *seat, enum libinput_event_type type,
                           struct libinput_event_pointer *event)
{
    if (type == LIBINPUT_EVENT_POINTER_MOTION) {
        seat_move_by(seat, libinput_event_pointer_get_dx(event), libinput_event_pointer_get_dy(event));
    } else if (type == LIBINPUT_EVENT_POINTER_MOTION_ABSOLUTE) {
        seat_move_to(seat, (struct seat_point){libinput_event_pointer_get_absolute_x_transformed(event, 1),
                                               libinput_event_pointer_get_absolute_y_transformed(event, 1)});
    } else if (type == LIBINPUT_EVENT_POINTER_BUTTON) {
        seat_button(seat, libinput_event_pointer_get_button(event),
                    libinput_event_pointer_get_button_state(event) == LIBINPUT_BUTTON_STATE_PRESSED);
    } else {
        bool wheel = type == LIBINPUT_EVENT_POINTER_SCROLL_WHEEL;
        seat_scroll(seat, notches(event, LIBINPUT_POINTER_AXIS_SCROLL_HORIZONTAL, wheel),
                    notches(event, LIBINPUT_POINTER_AXIS_SCROLL_VERTICAL, wheel));
    }
}

static void handle_touch(struct seat *seat, enum libinput_event_type type, struct libinput_event_touch *event)
{
    int finger = libinput_event_touch_get_seat_slot(event);
    if (type == LIBINPUT_EVENT_TOUCH_UP || type == LIBINPUT_EVENT_TOUCH_CANCEL)
        seat_lift(seat, finger, type == LIBINPUT_EVENT_TOUCH_CANCEL);
    else
        seat_touch(seat, finger,
                   (struct seat_point){libinput_event_touch_get_x_transformed(event, 1),
                                       libinput_event_touch_get_y_transformed(event, 1)});
}

static void handle_event(struct input *input, struct libinput_event *event)
{
    struct libinput_device *handle = libinput_event_get_device(event);
    enum libinput_event_type type = libinput_event_get_type(event);
    switch (type) {
    case LIBINPUT_EVENT_DEVICE_ADDED:
        add_device(input, handle);
        break;
    case LIBINPUT_EVENT_DEVICE_REMOVED:
        log_info("input %s is gone", libinput_device_get_sysname(handle));
        destroy_device(libinput_device_get_user_data(handle));
        libinput_device_set_user_data(handle, NULL);
        break;
    case LIBINPUT_EVENT_KEYBOARD_KEY:
        handle_key(libinput_device_get_user_data(handle), libinput_event_get_keyboard_event(event));
        break;
    case LIBINPUT_EVENT_POINTER_MOTION:
    case LIBINPUT_EVENT_POINTER_MOTION_ABSOLUTE:
    case LIBINPUT_EVENT_POINTER_BUTTON:
    case LIBINPUT_EVENT_POINTER_SCROLL_WHEEL:
    case LIBINPUT_EVENT_POINTER_SCROLL_FINGER:
    case LIBINPUT_EVENT_POINTER_SCROLL_CONTINUOUS:
        handle_pointer(&input->seat, type, libinput_event_get_pointer_event(event));
        break;
    case LIBINPUT_EVENT_TOUCH_DOWN:
    case LIBINPUT_EVENT_TOUCH_MOTION:
    case LIBINPUT_EVENT_TOUCH_UP:
    case LIBINPUT_EVENT_TOUCH_CANCEL:
        handle_touch(&input->seat, type, libinput_event_get_touch_event(event));
        break;
    default:
        break;
    }
}

static void dispatch(struct input *input)
{
    libinput_dispatch(input->libinput);
    for (struct libinput_event *event; (event = libinput_get_event(input->libinput));) {
        handle_event(input, event);
        libinput_event_destroy(event);
    }
}

static void events_ready(struct watch *watch, uint32_t events)
{
    dispatch(container_of(watch, struct input, watch));
}

static void first_events_due(struct timer *timer)
{
    dispatch(container_of(timer, struct input, first_events));
}

static bool start_libinput(struct input *input, struct loop *loop)
{
    struct udev *udev = udev_new();
    if (!udev)
        return false;
    input->libinput = libinput_udev_create_context(&direct_access, NULL, udev);
    udev_unref(udev);
    if (!input->libinput)
        return false;
    libinput_log_set_handler(input->libinput, log_libinput);
    return libinput_udev_assign_seat(input->libinput, "seat0") == 0 &&
           watch_start(&input->watch, loop, libinput_get_fd(input->libinput), EPOLLIN, events_ready) == 0;
}

struct input *input_create(struct loop *loop, void (*deliver)(void *data, const struct input_event *event),
                           void *data)
{
    struct input *input = calloc(1, sizeof *input);
    if (!input) {
        log_error("no memory for input devices");
        return NULL;
    }
    seat_init(&input->seat, deliver, data);
    list_init(&input->devices);
    if (!start_libinput(input, loop)) {
        log_warning("cannot start libinput on udev; going on without input");
        input_destroy(input);
        return NULL;
    }
    input->keymap = keymap_create(NULL);
    /* The devices found so far are queued, but the descriptor doesn't say so. */
    timer_init(&input->first_events, loop, first_events_due);
    timer_start(&input->first_events, 0);
    return input;
}

void input_destroy(struct input *input)
{
    if (!input)
        return;
    timer_stop(&input->first_events);
    watch_stop(&input->watch);
    libinput_unref(input->libinput);
    struct device *device;
    list_each_safe (device, &input->devices, link)
        destroy_device(device);
    keymap_release(input->keymap);
    free(input);
}

void input_set_screen(struct input *input, int width, int height)
{
    input->seat.width = max_int(width, 1);
    input->seat.height = max_int(height, 1);
}
