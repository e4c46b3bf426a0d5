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

static void report_settings(const struct kms_head *head, bool mode_refused, bool format_refused)
{
    struct problems *problems = head->card->kms->outputs->problems;
    const struct output_settings *settings = &head->settings;
    const struct output *output = &head->display.output;
    char subject[64];
    snprintf(subject, sizeof subject, "settings of %s", output->name);
    if (mode_refused)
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

static int set_up(struct kms_head *head, const drmModeConnector *connector)
{
    struct kms_card *card = head->card;
    struct display *display = &head->display;
    const drmModeModeInfo live = head->route.mode;
    bool mode_refused = !kms_mode_choose(connector, live.hdisplay ? &live : NULL, &head->settings,
                                         card->driver, &head->route.mode);
    display->width = head->route.mode.hdisplay;
    display->height = head->route.mode.vdisplay;
    display->orientation = kms_panel_rotation(card->fd, connector->connector_id);
    display->output.refresh_mhz = kms_mode_refresh_mhz(&head->route.mode);

    head->plane = kms_route_find_plane(card, &head->route);
    head->atomic = card->atomic && head->plane.id && !head->legacy_setting;
    kms_head_describe(head);

    const struct format *format = display_format_override(card->kms->outputs, display->output.name);
    int result = format ? make_buffers_as_told(head, format) : -EINVAL;
    bool format_refused = format && result == -EINVAL;
    if (result == -EINVAL)
        result = make_best_buffers(head, 0);
    if (result == 0)
        report_settings(head, mode_refused, format_refused);
    return result;
}

int kms_head_create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route)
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

void kms_head_destroy(struct kms_head *head)
{
    display_remove(&head->display);
    report_settings(head, false, false);
    list_remove(&head->link);
    head->card->kms->changes++;
    finish_buffers(head);
    free(head);
}
