/* Puts a head's frames on its display, with atomic commits or the legacy calls. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "output/kms_card.h"

/* A refusal may pass, so a mode gets this many more tries before another is chosen. */
#define MODE_RETRIES 2

void kms_head_describe(struct kms_head *head)
{
    struct output *output = &head->display.output;
    snprintf(output->detail, sizeof output->detail, "%.52s, %s, %s", head->card->path, head->card->driver,
             head->atomic ? "atomic" : "legacy");
}

static void shown(struct kms_head *head, bool at_vblank)
{
    if (!head->swept)
        kms_card_sweep(head->card);
    head->proven = head->swept;
    head->swept = true;
    display_flipped(&head->display, at_vblank);
}

void kms_head_flipped(struct kms_head *head, uint32_t vblank)
{
    /* A device without vertical blanks flips at once, and its counter stands still. */
    bool at_vblank = vblank != head->last_vblank;
    head->last_vblank = vblank;
    shown(head, at_vblank);
}

static int set_dpms(const struct kms_head *head, uint64_t level)
{
    int fd = head->card->fd;
    struct kms_property dpms = kms_property_find(fd, head->route.connector, "DPMS");
    return dpms.id ? drmModeConnectorSetProperty(fd, head->route.connector, dpms.id, level) : -ENOTSUP;
}

static int legacy_set_route(struct kms_head *head, uint32_t framebuffer)
{
    struct kms_route *route = &head->route;
    int fd = head->card->fd;
    int result = drmModeSetCrtc(fd, route->crtc, framebuffer, 0, 0, &route->connector, 1, &route->mode);
    if (result == 0 && !head->configured) {
        set_dpms(head, DRM_MODE_DPMS_ON);
        /* Hides a cursor that was left behind. It fails where there is none to hide. */
        drmModeSetCursor(fd, route->crtc, 0, 0, 0);
    }
    return result;
}

static int legacy_send_damage(const struct kms_head *head, uint32_t framebuffer, const struct box *damage,
                              int damage_count)
{
    _Static_assert(DISPLAY_MAX_DAMAGE <= DRM_MODE_FB_DIRTY_MAX_CLIPS, "the kernel takes all of the damage");
    drmModeClip clips[DISPLAY_MAX_DAMAGE];
    for (int i = 0; i < damage_count; i++)
        clips[i] = (drmModeClip){damage[i].x0, damage[i].y0, damage[i].x1, damage[i].y1};
    return drmModeDirtyFB(head->card->fd, framebuffer, damage_count ? clips : NULL, damage_count);
}

static int legacy_commit(struct kms_head *head, uint32_t framebuffer, const struct box *damage,
                         int damage_count)
{
    bool single = head->display.buffer_count == 1;
    if (head->configured && !single) {
        int result = drmModePageFlip(head->card->fd, head->route.crtc, framebuffer, DRM_MODE_PAGE_FLIP_EVENT,
                                     kms_event_data(head));
        /* That is the answer of a driver that can't flip. */
        if (result != -EINVAL)
            return result;
    }
    /* These block, and send no event. */
    int result = head->configured && single ? legacy_send_damage(head, framebuffer, damage, damage_count)
                                            : legacy_set_route(head, framebuffer);
    if (result == 0)
        shown(head, false);
    return result;
}

static void load_palette(const struct kms_head *head)
{
    uint16_t red[FORMAT_PALETTE_SIZE], green[FORMAT_PALETTE_SIZE], blue[FORMAT_PALETTE_SIZE];
    format_palette(red, green, blue);
    if (drmModeCrtcSetGamma(head->card->fd, head->route.crtc, FORMAT_PALETTE_SIZE, red, green, blue) < 0)
        log_warning("%s: the driver refuses our palette, so colours will be wrong",
                    head->display.output.name);
}

/* Setting a mode on bochs clears the start of video memory, where the frame just committed may lie. */
static void repaint_if_wiped(struct kms_head *head)
{
    struct display *display = &head->display;
    if (strcmp(head->card->driver, "bochs-drm") != 0 || !display->outputs->power)
        return;
    memset(display->painted, 0, sizeof display->painted);
    display_refresh(display);
}

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    struct kms_head *head = container_of(display, struct kms_head, display);
    struct kms_card *card = head->card;
    uint32_t framebuffer = head->buffers[buffer].framebuffer;
    head->serial = ++card->last_serial;

    int result = head->atomic ? kms_atomic_commit(head, framebuffer, damage, damage_count)
                              : legacy_commit(head, framebuffer, damage, damage_count);
    /* If these fail too, it was the mode that the driver refused, and not our way of asking. */
    if (result == -EINVAL && head->atomic && !head->configured &&
        (result = legacy_commit(head, framebuffer, NULL, 0)) == 0) {
        log_warning("%s: the driver refuses our atomic commit; using the legacy calls", display->output.name);
        head->atomic = false;
        kms_head_describe(head);
    }
    if (result == 0 && !head->configured && display->output.format->bytes == 1)
        load_palette(head);
    if (result == 0 && !head->configured)
        repaint_if_wiped(head);
    /* After a failure the CRTC may be in any state, so the next commit sets all of it. */
    if (result != -EBUSY)
        head->configured = result == 0;
    head->refused = kms_mode_to_blame(result) && display->failures >= MODE_RETRIES && !head->proven &&
                    !head->fallback.over;
    card->changed |= head->refused;
    if (result == -ENODEV || result == -EACCES || head->refused)
        card->kms->failed(card->kms);
    return result;
}

/* Unlike a CRTC that is switched off, this keeps the mode for whoever comes next. */
static int power_off(struct display *display)
{
    struct kms_head *head = container_of(display, struct kms_head, display);
    head->configured = false;
    return set_dpms(head, DRM_MODE_DPMS_OFF);
}

const struct output_backend kms_backend = {.commit = commit, .power_off = power_off};
