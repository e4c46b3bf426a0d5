#include "input/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "input/calibration.h"
#include "input/through_libinput.h"

/* After this a device is read without udev's help. */
#define UDEV_PATIENCE_NS (30 * NS_PER_S)

struct subject {
    char text[64];
};

static struct subject calibration_subject(const struct device *device)
{
    struct subject subject;
    snprintf(subject.text, sizeof subject.text, "calibration of %s", device->path);
    return subject;
}

struct device *device_create(struct input *input, const char *path)
{
    struct stat status;
    struct device *device = calloc(1, sizeof *device);
    if (!device || strlen(path) >= sizeof device->path || stat(path, &status) < 0 ||
        !S_ISCHR(status.st_mode)) {
        free(device);
        return NULL;
    }
    *device = (struct device){
        .input = input, .inode = status.st_ino, .number = status.st_rdev, .came = now_ns(), .fd = -1};
    snprintf(device->path, sizeof device->path, "%s", path);
    list_insert_before(&input->devices, &device->link);
    return device;
}

static void shut(struct device *device, enum device_state state)
{
    if (device->state == DEVICE_OPEN)
        source_leave(&device->source);
    device->state = state;
    through_libinput_remove(device);
    watch_stop(&device->watch);
    keyboard_destroy(device->keyboard);
    device->keyboard = NULL;
    libevdev_free(device->evdev);
    device->evdev = NULL;
    if (device->fd >= 0)
        close(device->fd);
    device->fd = -1;
}

void device_destroy(struct device *device)
{
    shut(device, DEVICE_GONE);
    problem_clear(device->input->problems, device->path);
    problem_clear(device->input->problems, calibration_subject(device).text);
    list_remove(&device->link);
    free(device);
}

bool device_is_gone(const struct device *device)
{
    struct stat status;
    return device->state == DEVICE_GONE || stat(device->path, &status) < 0 || status.st_ino != device->inode;
}

void device_load_calibration(struct device *device)
{
    if (device->state != DEVICE_OPEN || !profile_absolute(&device->profile))
        return;
    struct input *input = device->input;
    struct calibration_path path;
    int error =
        calibration_load(input->settings.calibration_dir, &device->profile, &device->source.matrix, &path);
    device->calibrated = error == 0;
    if (error == 0 || error == -ENOENT)
        problem_clear(input->problems, calibration_subject(device).text);
    else
        problem_set(input->problems, calibration_subject(device).text, PROBLEM_WARNING,
                    "Run `rasterctl calibrate` again. Until then the device is uncalibrated.", "%s: %s",
                    path.text, error == -EBADMSG ? "the file is damaged" : strerror(-error));
}

void device_read(struct device *device)
{
    int result = device->watch.loop ? evdev_reader_read(&device->reader) : 0;
    device->unread = result > 0;
    if (result >= 0)
        return;
    log_info("input %s is gone", device->path);
    shut(device, DEVICE_GONE);
    timer_start(&device->input->survey, 0);
}

static void events_ready(struct watch *watch, uint32_t events)
{
    struct device *device = container_of(watch, struct device, watch);
    device_read(device);
    input_follow_keys(device->input);
}

/* A grab keeps the console from setting them. */
void device_show_leds(struct device *device)
{
    if (!device->keyboard || !device->grabbed || keyboard_leds(device->keyboard) == device->leds)
        return;
    device->leds = keyboard_leds(device->keyboard);
    for (unsigned led = LED_NUML; led <= LED_SCROLLL; led++)
        if (libevdev_has_event_code(device->evdev, EV_LED, led))
            libevdev_kernel_set_led_value(device->evdev, led,
                                          device->leds >> led & 1 ? LIBEVDEV_LED_ON : LIBEVDEV_LED_OFF);
}

static void grab(struct device *device)
{
    bool wanted = device->settings.grab ? device->settings.grab == SETTING_ON : !device->profile.system;
    if (!wanted || !device->input->grabbing || device->grabbed)
        return;
    int error = libevdev_grab(device->evdev, LIBEVDEV_GRAB);
    device->grabbed = error == 0;
    if (error == -EBUSY)
        problem_set(device->input->problems, device->path, PROBLEM_WARNING,
                    "Stop that program and reload rasterd, or set enable = off in the device's section.",
                    "another program has grabbed %s, and gets all its input", device->profile.name);
    else
        problem_clear(device->input->problems, device->path);
    device_show_leds(device);
}

static int open_node(struct device *device)
{
    device->fd = open(device->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (device->fd < 0)
        return -errno;
    int error = libevdev_new_from_fd(device->fd, &device->evdev);
    return error ? error : libevdev_set_clock_id(device->evdev, CLOCK_MONOTONIC);
}

static int start_reading(struct device *device, bool has_udev)
{
    struct input *input = device->input;
    const struct profile *profile = &device->profile;
    device->source = (struct source){
        .seat = &input->seat,
        .id = ++input->last_id,
        .name = profile->name,
        .output = device->settings.output,
        .on_panel = profile->on_panel,
        .matrix = {.xx = 1, .yy = 1},
    };
    if (profile->keys) {
        struct device_settings own = device->settings;
        if (!own.scanner && !profile->types)
            own.scanner = SETTING_OFF;
        device->keyboard = keyboard_create(&device->source, &input->keymaps, &input->settings, &own);
        if (!device->keyboard)
            return -ENOMEM;
    }
    bool suits_libinput = profile->pointing || (profile->types && !profile->knob);
    if (has_udev && suits_libinput && through_libinput_add(device))
        return 0;

    device->reader = (struct evdev_reader){
        .evdev = device->evdev,
        .profile = profile,
        .source = &device->source,
        .keyboard = device->keyboard,
        .reverse = device->settings.reverse == SETTING_ON,
    };
    if (!evdev_reader_start(&device->reader))
        return -EPROTONOSUPPORT;
    return watch_start(&device->watch, input->loop, device->fd, EPOLLIN, events_ready);
}

static void refuse_device(struct device *device, const char *name, int error)
{
    shut(device, DEVICE_REFUSED);
    /* It is on its way out, or is a node that was made for no device. */
    if (error == -ENOENT || error == -ENODEV || error == -ENXIO)
        return;
    const char *advice = "Plug it in again, or reload rasterd.";
    if (error == -EACCES)
        advice = "The daemon's user needs the group input, and that group must be able to read and write the "
                 "node.";
    else if (error == -EPERM)
        advice = "The daemon's unit or container must allow it: DeviceAllow=char-input rw.";
    else if (error == -EPROTONOSUPPORT)
        advice = "It speaks only multi-touch protocol A, which takes libinput. Run udev.";
    problem_set(device->input->problems, device->path, PROBLEM_WARNING, advice,
                "cannot read input from %s: %s", name, strerror(-error));
}

static void leave_alone(struct device *device, const char *name, const char *reason)
{
    shut(device, DEVICE_UNUSED);
    problem_clear(device->input->problems, device->path);
    log_info("input %s: leaving %s alone, as %s", device->path, name, reason);
}

static void take_up(struct device *device, const struct node_facts *facts)
{
    int error = open_node(device);
    if (error) {
        refuse_device(device, facts->name, error);
        return;
    }
    char kinds[32];
    profile_read(&device->profile, device->evdev);
    profile_kinds(&device->profile, kinds, sizeof kinds);
    device->settings = profile_settings(&device->profile, &device->input->settings);
    if (!*kinds || device->settings.enable == SETTING_OFF) {
        leave_alone(device, device->profile.name,
                    *kinds ? "its section says" : "it has no keys, knob or pointer");
        return;
    }
    error = start_reading(device, facts->udev == NODE_PREPARED);
    if (error) {
        refuse_device(device, device->profile.name, error);
        return;
    }
    device->state = DEVICE_OPEN;
    problem_clear(device->input->problems, device->path);
    device_load_calibration(device);
    log_info("input %s: %s (%s, %s)", device->path, device->profile.name, kinds,
             device->handle ? "libinput" : "evdev");
}

void device_try(struct device *device)
{
    if (device->state == DEVICE_WAITING || device->state == DEVICE_REFUSED) {
        struct node_facts facts = node_facts(device->number);
        if (facts.udev == NODE_AWAITS_UDEV && now_ns() - device->came < UDEV_PATIENCE_NS)
            device->state = DEVICE_WAITING;
        else if (facts.foreign)
            leave_alone(device, facts.name, "a udev rule says");
        else
            take_up(device, &facts);
    }
    if (device->state == DEVICE_OPEN)
        grab(device);
}
