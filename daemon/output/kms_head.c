/* Makes a connector's display: its mode, its pixel format and its buffers. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/kms_card.h"
#include "output/kms_mode.h"

static void finish_buffers(struct kms_head *head)
{
    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++)
        kms_buffer_finish(&head->buffers[i], head->card->fd);
    kms_card_sweep(head->card);
}

/*
 * A legacy flip carries no damage. But a device that takes DirtyFB and has no vertical blank shows only what
 * it is told to fetch, so one buffer can't tear there, and only the damage is sent.
 */
static bool fetches_on_demand(const struct kms_head *head)
{
    int fd = head->card->fd;
    uint64_t sequence, time;
    return drmCrtcGetSequence(fd, head->route.crtc, &sequence, &time) < 0 && errno == EOPNOTSUPP &&
           drmModeDirtyFB(fd, head->buffers[0].framebuffer, NULL, 0) == 0;
}

static bool plane_takes(const struct kms_head *head, const struct format *format)
{
    drmModePlane *plane = head->plane.id ? drmModeGetPlane(head->card->fd, head->plane.id) : NULL;
    bool takes = !plane;
    for (uint32_t i = 0; plane && i < plane->count_formats; i++)
        takes |= plane->formats[i] == format->fourcc;
    drmModeFreePlane(plane);
    return takes;
}

/* -EINVAL if the device lacks the format. */
static int make_buffers(struct kms_head *head, const struct format *format)
{
    struct display *display = &head->display;
    if (!plane_takes(head, format))
        return -EINVAL;
    display->output.format = format;
    display->buffer_count = OUTPUT_MAX_BUFFERS;
    for (int i = 0; i < display->buffer_count; i++) {
        struct kms_buffer *buffer = &head->buffers[i];
        int result = kms_buffer_init(buffer, head->card->fd, display->width, display->height, format);
        if (result < 0) {
            finish_buffers(head);
            return result;
        }
        display->memory[i] = buffer->memory;
        display->pitch[i] = (int)buffer->pitch;
        if (i == 0 && !head->atomic && fetches_on_demand(head))
            display->buffer_count = 1;
    }
    return 0;
}

/* `bytes` is the size of a pixel, or 0 for any. */
static int make_best_buffers(struct kms_head *head, int bytes)
{
    int result = -EINVAL;
    for (int i = 0; format_at(i) && result == -EINVAL; i++)
        if (!bytes || format_at(i)->bytes == bytes)
            result = make_buffers(head, format_at(i));
    return result;
}

/* Where the device denies having the format, we take the user's word for what its pixels of that size mean.
 */
static int make_buffers_as_told(struct kms_head *head, const struct format *format)
{
    int result = make_buffers(head, format);
    if (result == -EINVAL)
        result = make_best_buffers(head, format->bytes);
    head->display.output.format = format;
    return result;
}

static void name_subject(const struct kms_head *head, char *subject, size_t size)
{
    snprintf(subject, size, "settings of %s", head->display.output.name);
}

static void report_settings(const struct kms_head *head, bool mode_refused, bool format_refused)
{
    struct problems *problems = head->card->kms->outputs->problems;
    const struct output_settings *settings = &head->settings;
    const struct output *output = &head->display.output;
    char subject[64];
    name_subject(head, subject, sizeof subject);
    const drmModeModeInfo *first = &head->fallback.first_choice;
    if (head->fallback.begun && !head->fallback.over)
        problem_set(problems, subject, PROBLEM_WARNING,
                    "Set a mode that the card can drive, or give the card more memory.",
                    "the driver refuses %dx%d at %.2f Hz; using %dx%d at %.2f Hz", first->hdisplay,
                    first->vdisplay, kms_mode_refresh_mhz(first) / 1000.0, head->display.width,
                    head->display.height, output->refresh_mhz / 1000.0);
    else if (mode_refused)
        problem_set(problems, subject, PROBLEM_WARNING,
                    "Choose a mode from /sys/class/drm/*/modes, or force the output.",
                    "the monitor does not offer %dx%d%s; using %dx%d at %.2f Hz", settings->mode_width,
                    settings->mode_height, settings->mode_mhz ? " at that rate" : "", head->display.width,
                    head->display.height, output->refresh_mhz / 1000.0);
    else if (format_refused)
        problem_set(problems, subject, PROBLEM_WARNING, "Remove the output's format from the configuration.",
                    "the card cannot show %s; using %s", settings->format, output->format->name);
    else
        problem_clear(problems, subject);
}

static int make_buffers_for_mode(struct kms_head *head, bool *format_refused)
{
    struct display *display = &head->display;
    display->width = head->route.mode.hdisplay;
    display->height = head->route.mode.vdisplay;
    display->output.refresh_mhz = kms_mode_refresh_mhz(&head->route.mode);

    const struct format *format = display_format_override(head->card->kms->outputs, display->output.name);
    int result = format ? make_buffers_as_told(head, format) : -EINVAL;
    *format_refused = format && result == -EINVAL;
    return result == -EINVAL ? make_best_buffers(head, 0) : result;
}

static int set_up(struct kms_head *head, const drmModeConnector *connector)
{
    struct kms_card *card = head->card;
    const drmModeModeInfo live = head->route.mode;
    bool mode_refused =
        !head->fallback.begun && !kms_mode_choose(connector, live.hdisplay ? &live : NULL, &head->settings,
                                                  card->driver, &head->route.mode);
    head->display.orientation = kms_panel_rotation(card->fd, connector->connector_id);
    head->plane = kms_route_find_plane(card, &head->route);
    head->atomic = card->atomic && head->plane.id && !head->legacy_setting;
    kms_head_describe(head);

    bool format_refused;
    int result = make_buffers_for_mode(head, &format_refused);
    while (kms_mode_to_blame(result) &&
           kms_mode_fall_back(connector, card->driver, &head->fallback, &head->route.mode))
        result = make_buffers_for_mode(head, &format_refused);
    if (result == 0)
        report_settings(head, mode_refused, format_refused);
    return result;
}

/* Once a fallback has begun, the route's mode is the one to use. */
static int create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route,
                  const struct kms_fallback *fallback)
{
    struct outputs *outputs = card->kms->outputs;
    struct kms_head *head = calloc(1, sizeof *head);
    if (!head)
        return -ENOMEM;
    struct output *output = &head->display.output;
    *output = (struct output){.backend = &kms_backend, .driver = "drm"};
    kms_connector_name(connector, output->name, sizeof output->name);
    head->card = card;
    head->route = *route;
    head->fallback = *fallback;
    head->settings = *settings_for_output(outputs->settings, output->name);
    head->legacy_setting = outputs->settings->legacy_kms;
    head->connection = connector->connection;
    head->monitor = kms_connector_monitor(connector);

    int result = set_up(head, connector);
    if (result < 0) {
        free(head);
        return result;
    }
    list_insert_before(&card->heads, &head->link);
    card->kms->changes++;
    display_add(&head->display, outputs);
    return 0;
}

int kms_head_create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route)
{
    return create(card, connector, route, &(struct kms_fallback){0});
}

void kms_head_fall_back(struct kms_head *head, const drmModeConnector *connector)
{
    struct kms_card *card = head->card;
    struct kms_route route = head->route;
    struct kms_fallback fallback = head->fallback;
    kms_mode_fall_back(connector, card->driver, &fallback, &route.mode);
    /* The picture on screen may hold the video memory that was lacking. */
    kms_route_switch_off(card, route.crtc);
    kms_head_destroy(head);
    /* If this fails, the scan finds a monitor without a head and deals with it. */
    create(card, connector, &route, &fallback);
}

void kms_head_destroy(struct kms_head *head)
{
    display_remove(&head->display);
    char subject[64];
    name_subject(head, subject, sizeof subject);
    problem_clear(head->card->kms->outputs->problems, subject);
    list_remove(&head->link);
    head->card->kms->changes++;
    finish_buffers(head);
    free(head);
}
