#include "input/through_libinput.h"

#include <errno.h>
#include <fcntl.h>
#include <libinput.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"

/* What libinput reports for one notch: of a wheel, and of a scroll by finger. */
#define WHEEL_NOTCH 120.0
#define FINGER_NOTCH 15.0

/* A grab gives events to one open file alone, so libinput gets that very file. */
static int lend_descriptor(const char *path, int flags, void *data)
{
    const struct input *input = data;
    const struct device *device;
    list_each (device, &input->devices, link) {
        if (device->fd >= 0 && strcmp(device->path, path) == 0) {
            int fd = fcntl(device->fd, F_DUPFD_CLOEXEC, 0);
            return fd < 0 ? -errno : fd;
        }
    }
    return -ENODEV;
}

static void close_descriptor(int fd, void *data)
{
    close(fd);
}

/* Only its log tells of dropped events, in a line that begins with the node's name. */
static void note_loss(struct input *input, const char *line)
{
    struct device *device;
    list_each (device, &input->devices, link) {
        const char *node = device->path + sizeof NODES_FOLDER;
        if (device->keyboard && strlen(node) == strcspn(line, " -") && strncmp(line, node, strlen(node)) == 0)
            keyboard_lose(device->keyboard, now_ns());
    }
}

__attribute__((format(printf, 3, 0))) static void log_libinput(struct libinput *libinput,
                                                               enum libinput_log_priority priority,
                                                               const char *format, va_list arguments)
{
    char line[256];
    vsnprintf(line, sizeof line, format, arguments);
    bool loss = strstr(line, "SYN_DROPPED");
    if (loss)
        note_loss(libinput_get_user_data(libinput), line);
    if (loss || priority >= LIBINPUT_LOG_PRIORITY_ERROR)
        log_warning("libinput: %.*s", (int)strcspn(line, "\n"), line);
}

static void handle_key(struct device *device, struct libinput_event_keyboard *event)
{
    struct key_change change = {
        .time = (int64_t)libinput_event_keyboard_get_time_usec(event) * 1000,
        .code = libinput_event_keyboard_get_key(event),
        .down = libinput_event_keyboard_get_key_state(event) == LIBINPUT_KEY_STATE_PRESSED,
    };
    if (device->keyboard)
        keyboard_key(device->keyboard, change);
}

static double notches(struct libinput_event_pointer *event, enum libinput_pointer_axis axis, bool wheel)
{
    if (!libinput_event_pointer_has_axis(event, axis))
        return 0;
    return wheel ? libinput_event_pointer_get_scroll_value_v120(event, axis) / WHEEL_NOTCH
                 : libinput_event_pointer_get_scroll_value(event, axis) / FINGER_NOTCH;
}

static void handle_pointer(struct source *source, enum libinput_event_type type,
                           struct libinput_event_pointer *event)
{
    if (type == LIBINPUT_EVENT_POINTER_MOTION) {
        source_move_by(source, libinput_event_pointer_get_dx(event), libinput_event_pointer_get_dy(event));
    } else if (type == LIBINPUT_EVENT_POINTER_MOTION_ABSOLUTE) {
        source_move_to(source,
                       (struct input_point){libinput_event_pointer_get_absolute_x_transformed(event, 1),
                                            libinput_event_pointer_get_absolute_y_transformed(event, 1)});
    } else if (type == LIBINPUT_EVENT_POINTER_BUTTON) {
        source_button(source, libinput_event_pointer_get_button(event),
                      libinput_event_pointer_get_button_state(event) == LIBINPUT_BUTTON_STATE_PRESSED);
    } else {
        bool wheel = type == LIBINPUT_EVENT_POINTER_SCROLL_WHEEL;
        source_scroll(source, notches(event, LIBINPUT_POINTER_AXIS_SCROLL_HORIZONTAL, wheel),
                      notches(event, LIBINPUT_POINTER_AXIS_SCROLL_VERTICAL, wheel));
    }
}

static void handle_touch(struct source *source, enum libinput_event_type type,
                         struct libinput_event_touch *event)
{
    int slot = libinput_event_touch_get_slot(event);
    if (type == LIBINPUT_EVENT_TOUCH_UP || type == LIBINPUT_EVENT_TOUCH_CANCEL)
        source_lift(source, slot, type == LIBINPUT_EVENT_TOUCH_CANCEL);
    else
        source_touch(source, slot,
                     (struct input_point){libinput_event_touch_get_x_transformed(event, 1),
                                          libinput_event_touch_get_y_transformed(event, 1)});
}

static void handle_pen(struct source *source, enum libinput_event_type type,
                       struct libinput_event_tablet_tool *event)
{
    source_move_to(source, (struct input_point){libinput_event_tablet_tool_get_x_transformed(event, 1),
                                                libinput_event_tablet_tool_get_y_transformed(event, 1)});
    if (type == LIBINPUT_EVENT_TABLET_TOOL_TIP)
        source_button(source, BTN_LEFT,
                      libinput_event_tablet_tool_get_tip_state(event) == LIBINPUT_TABLET_TOOL_TIP_DOWN);
    else if (type == LIBINPUT_EVENT_TABLET_TOOL_BUTTON)
        source_button(source, profile_pen_button(libinput_event_tablet_tool_get_button(event)),
                      libinput_event_tablet_tool_get_button_state(event) == LIBINPUT_BUTTON_STATE_PRESSED);
}

static void handle_event(struct device *device, struct libinput_event *event)
{
    enum libinput_event_type type = libinput_event_get_type(event);
    switch (type) {
    case LIBINPUT_EVENT_KEYBOARD_KEY:
        handle_key(device, libinput_event_get_keyboard_event(event));
        break;
    case LIBINPUT_EVENT_POINTER_MOTION:
    case LIBINPUT_EVENT_POINTER_MOTION_ABSOLUTE:
    case LIBINPUT_EVENT_POINTER_BUTTON:
    case LIBINPUT_EVENT_POINTER_SCROLL_WHEEL:
    case LIBINPUT_EVENT_POINTER_SCROLL_FINGER:
    case LIBINPUT_EVENT_POINTER_SCROLL_CONTINUOUS:
        handle_pointer(&device->source, type, libinput_event_get_pointer_event(event));
        break;
    case LIBINPUT_EVENT_TOUCH_DOWN:
    case LIBINPUT_EVENT_TOUCH_MOTION:
    case LIBINPUT_EVENT_TOUCH_UP:
    case LIBINPUT_EVENT_TOUCH_CANCEL:
        handle_touch(&device->source, type, libinput_event_get_touch_event(event));
        break;
    case LIBINPUT_EVENT_TABLET_TOOL_AXIS:
    case LIBINPUT_EVENT_TABLET_TOOL_PROXIMITY:
    case LIBINPUT_EVENT_TABLET_TOOL_TIP:
    case LIBINPUT_EVENT_TABLET_TOOL_BUTTON:
        handle_pen(&device->source, type, libinput_event_get_tablet_tool_event(event));
        break;
    default:
        break;
    }
}

void through_libinput_read(struct input *input)
{
    if (!input->libinput)
        return;
    libinput_dispatch(input->libinput);
    for (struct libinput_event *event; (event = libinput_get_event(input->libinput));) {
        struct device *device = libinput_device_get_user_data(libinput_event_get_device(event));
        if (device)
            handle_event(device, event);
        libinput_event_destroy(event);
    }
}

static void events_ready(struct watch *watch, uint32_t events)
{
    struct input *input = container_of(watch, struct input, libinput_watch);
    through_libinput_read(input);
    input_follow_keys(input);
}

static bool start(struct input *input)
{
    static const struct libinput_interface lending = {lend_descriptor, close_descriptor};
    input->libinput = libinput_path_create_context(&lending, input);
    if (!input->libinput)
        return false;
    libinput_log_set_handler(input->libinput, log_libinput);
    libinput_log_set_priority(input->libinput, LIBINPUT_LOG_PRIORITY_INFO);
    int fd = libinput_get_fd(input->libinput);
    if (watch_start(&input->libinput_watch, input->loop, fd, EPOLLIN, events_ready) < 0)
        through_libinput_finish(input);
    return input->libinput;
}

/* udev's tags are guesses, and libinput passes on only what they promise. */
static bool sees_all_of(struct libinput_device *handle, const struct profile *profile)
{
    bool touch = libinput_device_has_capability(handle, LIBINPUT_DEVICE_CAP_TOUCH);
    bool points = libinput_device_has_capability(handle, LIBINPUT_DEVICE_CAP_POINTER) ||
                  libinput_device_has_capability(handle, LIBINPUT_DEVICE_CAP_TABLET_TOOL);
    if (profile->types && !libinput_device_has_capability(handle, LIBINPUT_DEVICE_CAP_KEYBOARD))
        return false;
    return profile->pointing == POINTING_TOUCH ? touch : !profile->pointing || points;
}

bool through_libinput_add(struct device *device)
{
    struct input *input = device->input;
    if (!input->libinput && !start(input))
        return false;
    struct libinput_device *handle = libinput_path_add_device(input->libinput, device->path);
    if (!handle)
        return false;
    if (!sees_all_of(handle, &device->profile)) {
        libinput_path_remove_device(handle);
        return false;
    }
    device->handle = libinput_device_ref(handle);
    libinput_device_set_user_data(handle, device);
    if (libinput_device_config_tap_get_finger_count(handle) > 0)
        libinput_device_config_tap_set_enabled(handle, LIBINPUT_CONFIG_TAP_ENABLED);
    return true;
}

void through_libinput_remove(struct device *device)
{
    if (!device->handle)
        return;
    libinput_device_set_user_data(device->handle, NULL);
    libinput_path_remove_device(device->handle);
    libinput_device_unref(device->handle);
    device->handle = NULL;
}

void through_libinput_finish(struct input *input)
{
    watch_stop(&input->libinput_watch);
    input->libinput = libinput_unref(input->libinput);
}
