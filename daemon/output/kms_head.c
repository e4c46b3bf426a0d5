#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "output/kms_card.h"

static void describe(struct kms_head *head)
{
    struct output *output = &head->display.output;
    snprintf(output->detail, sizeof output->detail, "%.52s, %s, %s", head->card->path, head->card->driver,
             head->plane.id ? "atomic" : "legacy");
}

static int legacy_commit(struct kms_head *head, uint32_t framebuffer)
{
    struct kms_route *route = &head->route;
    int fd = head->card->fd;
    if (head->configured)
        return drmModePageFlip(fd, route->crtc, framebuffer, DRM_MODE_PAGE_FLIP_EVENT, kms_event_data(head));

    int result = drmModeSetCrtc(fd, route->crtc, framebuffer, 0, 0, &route->connector, 1, &route->mode);
    if (result < 0)
        return result;
    /* Hides a cursor that was left behind. It fails where there is none to hide. */
    drmModeSetCursor(fd, route->crtc, 0, 0, 0);
    /* Setting a CRTC blocks, and sends no event. */
    display_flipped(&head->display, false);
    return 0;
}

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    struct kms_head *head = container_of(display, struct kms_head, display);
    uint32_t framebuffer = head->buffers[buffer].framebuffer;
    head->serial = ++head->card->last_serial;

    int result = head->plane.id ? kms_atomic_commit(head, framebuffer, damage, damage_count)
                                : legacy_commit(head, framebuffer);
    if (result == -EINVAL && head->plane.id && !head->configured) {
        log_warning("%s: the driver refuses our atomic commit; using the legacy calls", display->output.name);
        head->plane = (struct kms_plane){0};
        describe(head);
        result = legacy_commit(head, framebuffer);
    }
    /* After a failure the CRTC may be in any state, so the next commit sets all of it. */
    if (result != -EBUSY)
        head->configured = result == 0;
    return result;
}

static const struct output_backend backend = {.commit = commit};

void kms_head_flipped(struct kms_head *head, uint32_t vblank)
{
    /* A device without vertical blanks flips at once, and its counter stands still. */
    bool at_vblank = vblank != head->last_vblank;
    head->last_vblank = vblank;
    display_flipped(&head->display, at_vblank);
}

static void free_head(struct kms_head *head)
{
    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++)
        kms_buffer_finish(&head->buffers[i], head->card->fd);
    free(head);
}

int kms_head_create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route)
{
    struct kms_head *head = calloc(1, sizeof *head);
    if (!head)
        return -ENOMEM;
    head->card = card;
    head->route = *route;
    if (card->atomic)
        head->plane = kms_atomic_find_plane(card, route);

    struct output *output = &head->display.output;
    *output = (struct output){
        .backend = &backend,
        .driver = "drm",
        .width = route->mode.hdisplay,
        .height = route->mode.vdisplay,
        .refresh_mhz = kms_mode_refresh_mhz(&route->mode),
        .format = format_at(0),
    };
    head->display.width = output->width;
    head->display.height = output->height;
    head->display.buffer_count = OUTPUT_MAX_BUFFERS;
    const char *type = drmModeGetConnectorTypeName(connector->connector_type);
    snprintf(output->name, sizeof output->name, "%s-%u", type ? type : "Unknown",
             connector->connector_type_id);
    describe(head);

    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++) {
        int result = kms_buffer_init(&head->buffers[i], card->fd, output->width, output->height);
        if (result < 0) {
            free_head(head);
            return result;
        }
        head->display.memory[i] = head->buffers[i].memory;
        head->display.pitch[i] = (int)head->buffers[i].pitch;
    }
    list_insert_before(&card->heads, &head->link);
    display_add(&head->display, card->outputs);
    return 0;
}

void kms_head_destroy(struct kms_head *head)
{
    display_remove(&head->display);
    list_remove(&head->link);
    free_head(head);
}
