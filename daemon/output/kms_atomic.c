#include <assert.h>
#include <errno.h>

#include "output/kms_card.h"

static_assert(sizeof(struct box) == sizeof(struct drm_mode_rect) &&
                  offsetof(struct box, x1) == offsetof(struct drm_mode_rect, x2),
              "damage goes to the kernel as it is");

/* A commit being put together. It remembers its first error, so that the steps need no checks. */
struct request {
    int fd;
    drmModeAtomicReq *atomic;
    uint32_t blob;
    int error;
};

static void set(struct request *request, uint32_t object, uint32_t property, uint64_t value)
{
    if (!request->error)
        request->error = min_int(drmModeAtomicAddProperty(request->atomic, object, property, value), 0);
}

static void set_named(struct request *request, uint32_t object, const char *name, uint64_t value)
{
    set(request, object, kms_property_find(request->fd, object, name).id, value);
}

static void set_if_present(struct request *request, uint32_t object, const char *name, uint64_t value)
{
    struct kms_property property = kms_property_find(request->fd, object, name);
    if (property.id && property.value != value)
        set(request, object, property.id, value);
}

static uint32_t make_blob(struct request *request, const void *data, size_t size)
{
    assert(!request->blob);
    if (!request->error)
        request->error = drmModeCreatePropertyBlob(request->fd, data, size, &request->blob);
    return request->blob;
}

/* The CRTC's last user may have left a cursor or an overlay on it, or another connector. */
static void detach_leftovers(struct request *request, const struct kms_head *head)
{
    drmModePlaneRes *planes = drmModeGetPlaneResources(request->fd);
    for (uint32_t i = 0; planes && i < planes->count_planes; i++) {
        uint32_t id = planes->planes[i];
        if (id != head->plane.id && kms_property_find(request->fd, id, "CRTC_ID").value == head->route.crtc) {
            set_named(request, id, "CRTC_ID", 0);
            set_named(request, id, "FB_ID", 0);
        }
    }
    drmModeFreePlaneResources(planes);

    drmModeRes *resources = drmModeGetResources(request->fd);
    for (int i = 0; resources && i < resources->count_connectors; i++) {
        uint32_t id = resources->connectors[i];
        if (id != head->route.connector &&
            kms_property_find(request->fd, id, "CRTC_ID").value == head->route.crtc)
            set_named(request, id, "CRTC_ID", 0);
    }
    drmModeFreeResources(resources);
}

/* If the route is live already, the kernel makes a plain flip of this. */
static void set_route(struct request *request, const struct kms_head *head)
{
    const struct kms_route *route = &head->route;
    uint64_t width = route->mode.hdisplay, height = route->mode.vdisplay;
    const struct {
        const char *name;
        uint64_t value;
    } geometry[] = {
        {"CRTC_ID", route->crtc}, {"CRTC_X", 0}, {"CRTC_Y", 0}, {"CRTC_W", width},
        {"CRTC_H", height},       {"SRC_X", 0},  {"SRC_Y", 0},  {"SRC_W", width << 16},
        {"SRC_H", height << 16},
    };
    detach_leftovers(request, head);
    set_named(request, route->connector, "CRTC_ID", route->crtc);
    set_named(request, route->crtc, "MODE_ID", make_blob(request, &route->mode, sizeof route->mode));
    set_named(request, route->crtc, "ACTIVE", 1);
    for (size_t i = 0; i < ARRAY_LENGTH(geometry); i++)
        set_named(request, head->plane.id, geometry[i].name, geometry[i].value);
    /* The console and boot splashes turn the plane of a panel that is mounted askew; we turn the pixels. */
    set_if_present(request, head->plane.id, "rotation", DRM_MODE_ROTATE_0);
    set_if_present(request, route->connector, "link-status", DRM_MODE_LINK_STATUS_GOOD);
}

int kms_atomic_commit(const struct kms_head *head, uint32_t framebuffer, const struct box *damage,
                      int damage_count)
{
    struct request request = {.fd = head->card->fd, .atomic = drmModeAtomicAlloc()};
    if (!request.atomic)
        return -ENOMEM;

    uint32_t flags = DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT;
    set(&request, head->plane.id, head->plane.framebuffer_property, framebuffer);
    if (!head->configured) {
        flags |= DRM_MODE_ATOMIC_ALLOW_MODESET;
        set_route(&request, head);
    } else if (damage && head->plane.damage_property) {
        uint32_t clips = make_blob(&request, damage, sizeof *damage * damage_count);
        set(&request, head->plane.id, head->plane.damage_property, clips);
    }

    int result = request.error;
    if (result == 0)
        result = drmModeAtomicCommit(request.fd, request.atomic, flags, kms_event_data(head));
    /* The commit holds its own reference. */
    if (request.blob)
        drmModeDestroyPropertyBlob(request.fd, request.blob);
    drmModeAtomicFree(request.atomic);
    return result;
}
