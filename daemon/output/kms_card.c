/* Finds cards and their connected displays, and reads their events. */
#include "output/kms_card.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"
#include "output/kms.h"

#define CARD_PATTERN DRM_DIR_NAME "/card[0-9]*"

static void flip_arrived(struct kms_card *card, const struct drm_event_vblank *event)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->serial == (uintptr_t)event->user_data)
            kms_head_flipped(head, event->sequence);
}

/* drmHandleEvent would do, but its callbacks get no context except a pointer that went through the kernel. */
static void events_ready(struct watch *watch, uint32_t events)
{
    struct kms_card *card = container_of(watch, struct kms_card, watch);
    char bytes[1024];
    ssize_t size = read(card->fd, bytes, sizeof bytes);
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
        log_error("%s: cannot read events: %s", card->path, strerror(errno));
        watch_stop(watch);
    }
    /* The kernel returns whole events only. */
    for (ssize_t at = 0; at + (ssize_t)sizeof(struct drm_event_vblank) <= size;) {
        struct drm_event_vblank event;
        memcpy(&event, bytes + at, sizeof event);
        if (event.base.type == DRM_EVENT_FLIP_COMPLETE)
            flip_arrived(card, &event);
        at += event.base.length;
    }
}

static bool has_head(const struct kms_card *card, uint32_t connector)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->route.connector == connector)
            return true;
    return false;
}

static void add_heads(struct kms_card *card, const drmModeRes *resources, drmModeConnection status,
                      bool live_only)
{
    for (int i = 0; i < resources->count_connectors; i++) {
        uint32_t id = resources->connectors[i];
        drmModeConnector *connector = has_head(card, id) ? NULL : drmModeGetConnectorCurrent(card->fd, id);
        struct kms_route route;
        if (!connector || connector->connection != status || connector->count_modes == 0) {
            drmModeFreeConnector(connector);
            continue;
        }
        if (kms_route_find(card, resources, connector, live_only, &route)) {
            int result = kms_head_create(card, connector, &route);
            if (result < 0)
                log_warning("%s: cannot make XRGB8888 buffers of %dx%d: %s", card->path, route.mode.hdisplay,
                            route.mode.vdisplay, strerror(-result));
        } else if (!live_only) {
            log_warning("%s: more displays are connected than it can drive", card->path);
        }
        drmModeFreeConnector(connector);
    }
}

static void scan_connectors(struct kms_card *card, const drmModeRes *resources)
{
    /* This call probes the monitor, which is slow. The passes below read what it found. */
    for (int i = 0; i < resources->count_connectors; i++)
        drmModeFreeConnector(drmModeGetConnector(card->fd, resources->connectors[i]));

    /* Lit displays go first, so that no dark one takes their CRTC. */
    add_heads(card, resources, DRM_MODE_CONNECTED, true);
    add_heads(card, resources, DRM_MODE_CONNECTED, false);
    /* Some connectors can't tell. Like the kernel's console, we try them when there is nothing else. */
    if (list_empty(&card->heads)) {
        add_heads(card, resources, DRM_MODE_UNKNOWNCONNECTION, true);
        add_heads(card, resources, DRM_MODE_UNKNOWNCONNECTION, false);
    }
}

/* Returns why the card is of no use, or NULL. */
static const char *start_card(struct kms_card *card, bool try_atomic)
{
    card->fd = open(card->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (card->fd < 0)
        return errno == EACCES ? "permission denied; the daemon's user needs the group video"
                               : strerror(errno);

    drmVersion *version = drmGetVersion(card->fd);
    if (!version)
        return "not a DRM device";
    snprintf(card->driver, sizeof card->driver, "%s", version->name);
    drmFreeVersion(version);

    uint64_t dumb = 0;
    if (!drmIsKMS(card->fd))
        return "it has no connectors";
    if (drmGetCap(card->fd, DRM_CAP_DUMB_BUFFER, &dumb) < 0 || !dumb)
        return "it has no dumb buffers";
    if (!drmIsMaster(card->fd))
        return "another program is using it (it is the DRM master)";
    card->atomic = try_atomic && drmSetClientCap(card->fd, DRM_CLIENT_CAP_ATOMIC, 1) == 0;

    int result = watch_start(&card->watch, card->outputs->loop, card->fd, EPOLLIN, events_ready);
    if (result < 0)
        return strerror(-result);
    drmModeRes *resources = drmModeGetResources(card->fd);
    if (!resources)
        return strerror(errno);
    scan_connectors(card, resources);
    drmModeFreeResources(resources);
    return list_empty(&card->heads) ? "no usable display is connected" : NULL;
}

static void destroy_card(struct output_device *device)
{
    struct kms_card *card = container_of(device, struct kms_card, device);
    struct kms_head *head;
    list_each_safe (head, &card->heads, link)
        kms_head_destroy(head);
    watch_stop(&card->watch);
    if (card->fd >= 0)
        close(card->fd);
    list_remove(&device->link);
    free(card->path);
    free(card);
}

static void add_card(struct outputs *outputs, const char *path, bool try_atomic)
{
    struct kms_card *card = calloc(1, sizeof *card);
    if (!card) {
        log_warning("not using %s: %s", path, strerror(ENOMEM));
        return;
    }
    card->device.destroy = destroy_card;
    card->outputs = outputs;
    card->path = strdup(path);
    card->fd = -1;
    list_init(&card->heads);
    list_insert_before(&outputs->devices, &card->device.link);

    const char *problem = card->path ? start_card(card, try_atomic) : strerror(ENOMEM);
    if (problem) {
        log_warning("not using %s: %s", path, problem);
        destroy_card(&card->device);
    }
}

int kms_start(struct outputs *outputs, const char *path)
{
    const char *interface = getenv("RASTERD_KMS");
    bool try_atomic = !interface || !*interface || strcasecmp(interface, "atomic") == 0;
    if (!try_atomic && strcasecmp(interface, "legacy") != 0) {
        log_error("RASTERD_KMS must be atomic or legacy, not \"%s\"", interface);
        return -EINVAL;
    }
    if (path) {
        add_card(outputs, path, try_atomic);
        return 0;
    }

    /* Card numbers change from boot to boot, and a GPU without connectors has one too. */
    glob_t cards = {0};
    if (glob(CARD_PATTERN, 0, NULL, &cards) != 0)
        log_warning("found no DRM device in " DRM_DIR_NAME);
    for (size_t i = 0; i < cards.gl_pathc; i++)
        add_card(outputs, cards.gl_pathv[i], try_atomic);
    globfree(&cards);
    return 0;
}
