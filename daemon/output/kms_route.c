/* Chooses a CRTC and a mode for a connector, keeping what it has where possible: a modeset goes black. */
#include <string.h>

#include "output/kms_card.h"

int kms_mode_refresh_mhz(const drmModeModeInfo *mode)
{
    int64_t ticks = (int64_t)mode->htotal * mode->vtotal * max_int(mode->vscan, 1);
    if (mode->flags & DRM_MODE_FLAG_DBLSCAN)
        ticks *= 2;
    int64_t clock_mhz = mode->clock * INT64_C(1000000) * (mode->flags & DRM_MODE_FLAG_INTERLACE ? 2 : 1);
    int64_t refresh = ticks ? (clock_mhz + ticks / 2) / ticks : 0;
    /* SPI and USB panels make their timings up. */
    return refresh >= 10000 && refresh <= 1000000 ? (int)refresh : 60000;
}

static bool offers_size(const drmModeConnector *connector, const drmModeModeInfo *mode)
{
    for (int i = 0; i < connector->count_modes; i++)
        if (connector->modes[i].hdisplay == mode->hdisplay && connector->modes[i].vdisplay == mode->vdisplay)
            return true;
    return false;
}

static const drmModeModeInfo *preferred_mode(const drmModeConnector *connector)
{
    for (int i = 0; i < connector->count_modes; i++)
        if (connector->modes[i].type & DRM_MODE_TYPE_PREFERRED)
            return &connector->modes[i];
    return &connector->modes[0];
}

drmModeModeInfo kms_mode_choose(const drmModeConnector *connector, const drmModeModeInfo *live,
                                const char *driver)
{
    /* A live mode of a size that isn't offered was set for another monitor. */
    drmModeModeInfo mode = live && offers_size(connector, live) ? *live : *preferred_mode(connector);
    /* This device rounds width and pitch down to 8 pixels without telling, which shears the picture. */
    if (strcmp(driver, "bochs-drm") == 0)
        mode.hdisplay &= ~7U;
    return mode;
}

static uint32_t live_crtc(int fd, const drmModeConnector *connector)
{
    drmModeEncoder *encoder = connector->encoder_id ? drmModeGetEncoder(fd, connector->encoder_id) : NULL;
    uint32_t crtc = encoder ? encoder->crtc_id : 0;
    drmModeFreeEncoder(encoder);
    return crtc;
}

static bool crtc_taken(const struct kms_card *card, uint32_t crtc)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->route.crtc == crtc)
            return true;
    return false;
}

bool kms_route_find(const struct kms_card *card, const drmModeRes *resources,
                    const drmModeConnector *connector, bool live_only, struct kms_route *route)
{
    uint32_t possible = drmModeConnectorGetPossibleCrtcs(card->fd, connector);
    uint32_t live = live_crtc(card->fd, connector);
    for (int i = 0; i < resources->count_crtcs; i++) {
        uint32_t id = resources->crtcs[i];
        if (crtc_taken(card, id) || (live_only ? id != live : !(possible >> i & 1)))
            continue;
        drmModeCrtc *crtc = id == live ? drmModeGetCrtc(card->fd, id) : NULL;
        *route = (struct kms_route){
            .connector = connector->connector_id,
            .crtc = id,
            .crtc_index = i,
            .mode = kms_mode_choose(connector, crtc && crtc->mode_valid ? &crtc->mode : NULL, card->driver),
        };
        drmModeFreeCrtc(crtc);
        return true;
    }
    return false;
}
