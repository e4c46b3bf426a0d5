#include "input/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "input/calibration.h"
#include "input/device.h"
#include "input/mapping.h"
#include "input/sections.h"
#include "input/through_libinput.h"

/* udev takes some milliseconds over a new device, and leaves no sign in /dev/input when it is done. */
#define UDEV_RETRY_NS (50 * NS_PER_MS)

void input_follow_keys(struct input *input)
{
    int64_t deadline = INT64_MAX;
    struct device *device;
    list_each (device, &input->devices, link) {
        if (device->keyboard && keyboard_deadline(device->keyboard) < deadline)
            deadline = keyboard_deadline(device->keyboard);
        if (device->unread)
            deadline = now_ns();
        device_show_leds(device);
    }
    if (deadline == INT64_MAX)
        timer_stop(&input->keys);
    else
        timer_start(&input->keys, deadline);
}

static void keys_due(struct timer *timer)
{
    struct input *input = container_of(timer, struct input, keys);
    int64_t now = now_ns();
    through_libinput_read(input);
    struct device *device;
    list_each (device, &input->devices, link) {
        device_read(device);
        if (device->keyboard && !device->unread)
            keyboard_tick(device->keyboard, now);
    }
    input_follow_keys(input);
}

static void add_if_new(void *data, const char *path)
{
    struct input *input = data;
    const struct device *device;
    list_each (device, &input->devices, link)
        if (strcmp(device->path, path) == 0)
            return;
    device_create(input, path);
}

static void survey(struct input *input)
{
    timer_stop(&input->survey);
    struct device *device;
    list_each_safe (device, &input->devices, link) {
        if (!device_is_gone(device))
            continue;
        if (device->state == DEVICE_OPEN)
            log_info("input %s is gone", device->path);
        device_destroy(device);
    }
    nodes_each(add_if_new, input);
    list_each (device, &input->devices, link) {
        device_try(device);
        if (device->state == DEVICE_WAITING)
            timer_start(&input->survey, now_ns() + UDEV_RETRY_NS);
    }
    sections_review(input);
    /* libinput holds on to a device that left until its last event is taken. */
    through_libinput_read(input);
    input_follow_keys(input);
}

static void survey_due(struct timer *timer)
{
    survey(container_of(timer, struct input, survey));
}

static void nodes_changed(struct nodes *nodes)
{
    survey(container_of(nodes, struct input, nodes));
}

static void take_settings(struct input *input, const struct settings *settings)
{
    input->settings = *settings;
    /* A misspelt layout should show before a keyboard is plugged in. */
    if (*settings->keymap.layout || *settings->keymap.variant)
        keymaps_get(&input->keymaps, &settings->keymap);
}

static void drop_settings(struct input *input)
{
    struct device *device;
    list_each_safe (device, &input->devices, link)
        device_destroy(device);
    sections_forget(input);
    keymaps_finish(&input->keymaps);
}

struct input *input_create(struct loop *loop, const struct settings *settings, struct problems *problems,
                           void (*deliver)(void *data, const struct input_event *event), void *data)
{
    struct input *input = calloc(1, sizeof *input);
    if (!input) {
        log_error("no memory for input devices");
        return NULL;
    }
    input->loop = loop;
    input->problems = problems;
    seat_init(&input->seat, deliver, data);
    keymaps_init(&input->keymaps, problems);
    list_init(&input->devices);
    timer_init(&input->survey, loop, survey_due);
    timer_init(&input->keys, loop, keys_due);
    take_settings(input, settings);

    int error = nodes_start(&input->nodes, loop, nodes_changed);
    if (error)
        problem_set(problems, NODES_FOLDER, PROBLEM_WARNING,
                    "Raise the fs.inotify limits with sysctl, and restart the daemon.",
                    "devices that are plugged in later will not be noticed: %s", strerror(-error));
    timer_start(&input->survey, 0);
    return input;
}

static void deliver_nothing(void *data, const struct input_event *event)
{
}

void input_destroy(struct input *input)
{
    if (!input)
        return;
    /* The log must not say that the problems were mended. */
    struct problems none;
    problems_init(&none);
    input->problems = input->keymaps.problems = &none;
    input->seat.deliver = deliver_nothing;
    drop_settings(input);
    through_libinput_finish(input);
    nodes_stop(&input->nodes);
    timer_stop(&input->survey);
    timer_stop(&input->keys);
    free(input);
}

static bool reads_alike(const struct settings *a, const struct settings *b)
{
    return memcmp(&a->keymap, &b->keymap, sizeof a->keymap) == 0 &&
           a->repeat_delay_ns == b->repeat_delay_ns && a->repeat_rate == b->repeat_rate &&
           strcmp(a->calibration_dir, b->calibration_dir) == 0 &&
           memcmp(a->devices, b->devices, sizeof a->devices) == 0;
}

void input_reconfigure(struct input *input, const struct settings *settings)
{
    if (!reads_alike(&input->settings, settings)) {
        drop_settings(input);
        take_settings(input, settings);
    }
    struct device *device;
    list_each (device, &input->devices, link)
        device_load_calibration(device);
    survey(input);
}

void input_set_screen(struct input *input, const struct input_screen *screen)
{
    input->seat.screen = *screen;
    input->seat.screen.width = max_int(screen->width, 1);
    input->seat.screen.height = max_int(screen->height, 1);
    input->grabbing |= screen->view_count > 0;
    timer_start(&input->survey, 0);
}

static bool view_of(const struct device *device, struct input_view *view)
{
    return mapping_choose(&device->input->seat.screen, device->source.output, device->source.on_panel, view);
}

void input_describe(const struct input *input,
                    void (*each)(void *data, const struct input_description *device), void *data)
{
    if (!input)
        return;
    const struct device *device;
    list_each (device, &input->devices, link) {
        if (device->state != DEVICE_OPEN)
            continue;
        const struct profile *profile = &device->profile;
        char kinds[32];
        profile_kinds(profile, kinds, sizeof kinds);
        struct input_view view;
        bool covers = profile_absolute(profile) && view_of(device, &view) && *view.name;
        each(data,
             &(struct input_description){
                 .name = profile->name,
                 .id = profile->id,
                 .path = device->path,
                 .kinds = kinds,
                 .driver = device->handle ? "libinput" : "evdev",
                 .port = *profile->port ? profile->port : NULL,
                 .output = covers ? view.name : NULL,
                 .layout = device->keyboard && profile->types ? keyboard_layout(device->keyboard) : NULL,
                 .grabbed = device->grabbed,
                 .absolute = profile_absolute(profile),
                 .calibrated = device->calibrated,
             });
    }
}

static struct device *find_absolute(const struct input *input, uint32_t id)
{
    if (!input)
        return NULL;
    struct device *device;
    list_each (device, &input->devices, link)
        if (device->state == DEVICE_OPEN && profile_absolute(&device->profile) && device->source.id == id)
            return device;
    return NULL;
}

int input_device_area(const struct input *input, uint32_t device_id, struct box *area)
{
    const struct device *device = find_absolute(input, device_id);
    struct input_view view;
    if (!device)
        return -ENODEV;
    *area = view_of(device, &view) ? mapping_area(&input->seat.screen, &view) : (struct box){0};
    return box_empty(*area) ? -ERANGE : 0;
}

int input_panel_point(const struct input *input, uint32_t device_id, double x, double y,
                      struct input_point *panel)
{
    const struct device *device = find_absolute(input, device_id);
    struct input_view view;
    if (!device)
        return -ENODEV;
    if (!view_of(device, &view))
        return -ERANGE;
    *panel = mapping_to_panel(&input->seat.screen, &view, (struct input_point){x, y});
    return panel->x >= 0 && panel->x <= 1 && panel->y >= 0 && panel->y <= 1 ? 0 : -ERANGE;
}

static bool has_twin(const struct device *device)
{
    const struct profile *own = &device->profile;
    const struct device *other;
    list_each (other, &device->input->devices, link)
        if (strcmp(other->profile.id, own->id) == 0 && strcmp(other->profile.name, own->name) == 0 &&
            strcmp(other->profile.port, own->port) != 0 && profile_absolute(&other->profile))
            return true;
    return false;
}

int input_calibration_set(struct input *input, uint32_t device_id, const struct input_matrix *matrix)
{
    struct device *device = find_absolute(input, device_id);
    if (!device)
        return -ENODEV;
    if (!matrix_usable(matrix))
        return -EINVAL;
    int error = calibration_save(input->settings.calibration_dir, &device->profile, has_twin(device), matrix);
    if (!error)
        device_load_calibration(device);
    return error;
}

int input_calibration_reset(struct input *input, uint32_t device_id)
{
    if (!input)
        return -ENODEV;
    int result = -ENODEV;
    struct device *device;
    list_each (device, &input->devices, link) {
        if (device->state != DEVICE_OPEN || !profile_absolute(&device->profile) ||
            (device_id && device->source.id != device_id))
            continue;
        result = calibration_remove(input->settings.calibration_dir, &device->profile);
        device_load_calibration(device);
        if (result)
            break;
    }
    return result;
}
