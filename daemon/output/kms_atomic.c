#include <assert.h>
#include <errno.h>
#include <string.h>

#include "output/kms_card.h"

static_assert(sizeof(struct box) == sizeof(struct drm_mode_rect) &&
                  offsetof(struct box, x1) == offsetof(struct drm_mode_rect, x2),
              "damage goes to the kernel as it is");

/* An id of 0 means that the object has no such property. */
struct property {
    uint32_t id;
    uint64_t value;
};

/* A commit being put together. It remembers its first error, so that the steps need no checks. */
struct request {
    int fd;
    drmModeAtomicReq *atomic;
    uint32_t blob;
    int error;
};

static struct property find_property(int fd, uint32_t object, const char *name)
{
    struct property found = {0};
    drmModeObjectProperties *properties = drmModeObjectGetProperties(fd, object, DRM_MODE_OBJECT_ANY);
    for (uint32_t i = 0; properties && i < properties->count_props && !found.id; i++) {
        drmModePropertyRes *property = drmModeGetProperty(fd, properties->props[i]);
        if (property && strcmp(property->name, name) == 0)
            found = (struct property){property->prop_id, properties->prop_values[i]};
        drmModeFreeProperty(property);
    }
    drmModeFreeObjectProperties(properties);
    return found;
}

static bool plane_taken(const struct kms_card *card, uint32_t plane)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->plane.id == plane)
            return true;
    return false;
}

struct kms_plane kms_atomic_find_plane(const struct kms_card *card, const struct kms_route *route)
{
    uint32_t best = 0;
    drmModePlaneRes *planes = drmModeGetPlaneResources(card->fd);
    for (uint32_t i = 0; planes && i < planes->count_planes; i++) {
        uint32_t id = planes->planes[i];
        drmModePlane *plane = drmModeGetPlane(card->fd, id);
        /* The kernel won't move a plane straight from one CRTC to another. */
        bool usable = plane && (plane->possible_crtcs >> route->crtc_index & 1) &&
                      (!plane->crtc_id || plane->crtc_id == route->crtc) && !plane_taken(card, id) &&
                      find_property(card->fd, id, "type").value == DRM_PLANE_TYPE_PRIMARY;
        if (usable && (!best || plane->crtc_id))
            best = id;
        drmModeFreePlane(plane);
    }
    drmModeFreePlaneResources(planes);
    if (!best)
        return (struct kms_plane){0};
    return (struct kms_plane){
        .id = best,
        .framebuffer_property = find_property(card->fd, best, "FB_ID").id,
        .damage_property = find_property(card->fd, best, "FB_DAMAGE_CLIPS").id,
    };
}

static void set(struct request *request, uint32_t object, uint32_t property, uint64_t value)
{
    if (!request->error)
        request->error = min_int(drmModeAtomicAddProperty(request->atomic, object, property, value), 0);
}

static void set_named(struct request *request, uint32_t object, const char *name, uint64_t value)
{
    set(request, object, find_property(request->fd, object, name).id, value);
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
        if (id != head->plane.id && find_property(request->fd, id, "CRTC_ID").value == head->route.crtc) {
            set_named(request, id, "CRTC_ID", 0);
            set_named(request, id, "FB_ID", 0);
        }
    }
    drmModeFreePlaneResources(planes);

    drmModeRes *resources = drmModeGetResources(request->fd);
    for (int i = 0; resources && i < resources->count_connectors; i++) {
        uint32_t id = resources->connectors[i];
        if (id != head->route.connector &&
            find_property(request->fd, id, "CRTC_ID").value == head->route.crtc)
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
