/* Chooses a CRTC and a plane for a connector, keeping those it has where possible: a modeset goes black. */
#include "output/kms_card.h"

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
        *route = (struct kms_route){.connector = connector->connector_id, .crtc = id, .crtc_index = i};
        drmModeCrtc *crtc = id == live ? drmModeGetCrtc(card->fd, id) : NULL;
        if (crtc && crtc->mode_valid)
            route->mode = crtc->mode;
        drmModeFreeCrtc(crtc);
        return true;
    }
    return false;
}

void kms_route_free_unused(const struct kms_card *card, const drmModeRes *resources)
{
    for (int i = 0; i < resources->count_crtcs; i++) {
        uint32_t id = resources->crtcs[i];
        drmModeCrtc *crtc = crtc_taken(card, id) ? NULL : drmModeGetCrtc(card->fd, id);
        if (crtc && (crtc->mode_valid || crtc->buffer_id))
            kms_route_switch_off(card, id);
        drmModeFreeCrtc(crtc);
    }
}

void kms_route_switch_off(const struct kms_card *card, uint32_t crtc)
{
    /* Some drivers won't stop a CRTC under a cursor that was left behind. */
    drmModeSetCursor(card->fd, crtc, 0, 0, 0);
    drmModeSetCrtc(card->fd, crtc, 0, 0, 0, NULL, 0, NULL);
}

static bool plane_taken(const struct kms_card *card, uint32_t plane)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->plane.id == plane)
            return true;
    return false;
}

struct kms_plane kms_route_find_plane(const struct kms_card *card, const struct kms_route *route)
{
    uint32_t best = 0;
    drmModePlaneRes *planes = drmModeGetPlaneResources(card->fd);
    for (uint32_t i = 0; planes && i < planes->count_planes; i++) {
        uint32_t id = planes->planes[i];
        drmModePlane *plane = drmModeGetPlane(card->fd, id);
        /* The kernel won't move a plane straight from one CRTC to another. */
        bool usable = plane && (plane->possible_crtcs >> route->crtc_index & 1) &&
                      (!plane->crtc_id || plane->crtc_id == route->crtc) && !plane_taken(card, id) &&
                      kms_property_find(card->fd, id, "type").value == DRM_PLANE_TYPE_PRIMARY;
        if (usable && (!best || plane->crtc_id))
            best = id;
        drmModeFreePlane(plane);
    }
    drmModeFreePlaneResources(planes);
    if (!best)
        return (struct kms_plane){0};
    return (struct kms_plane){
        .id = best,
        .framebuffer_property = kms_property_find(card->fd, best, "FB_ID").id,
        .damage_property = kms_property_find(card->fd, best, "FB_DAMAGE_CLIPS").id,
    };
}
