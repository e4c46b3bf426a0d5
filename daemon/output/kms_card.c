/*
 * One open card. Framebuffers, buffer handles and being DRM master all belong to the open file, so while the
 * service manager keeps a copy of it the picture outlives the process, and so does the process's litter.
 */
#include "output/kms_card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/log.h"

/* The kernel gives out the lowest free handle, and a card has at most 32 CRTCs. */
#define HIGHEST_HANDLE (32 * OUTPUT_MAX_BUFFERS)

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
    if (events & (EPOLLERR | EPOLLHUP) || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        watch_stop(watch);
        card->kms->failed(card->kms);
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

bool kms_card_sound(int fd)
{
    /* A card whose driver is gone still calls us its master. */
    return drmIsKMS(fd) && drmIsMaster(fd);
}

static bool in_use(const struct kms_card *card, const drmModeRes *resources, uint32_t framebuffer)
{
    const struct kms_head *head;
    list_each (head, &card->heads, link)
        for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++)
            if (head->buffers[i].framebuffer == framebuffer)
                return true;
    bool shown = false;
    for (int i = 0; i < resources->count_crtcs && !shown; i++) {
        drmModeCrtc *crtc = drmModeGetCrtc(card->fd, resources->crtcs[i]);
        shown = !crtc || crtc->buffer_id == framebuffer;
        drmModeFreeCrtc(crtc);
    }
    return shown;
}

void kms_card_sweep(const struct kms_card *card)
{
    drmModeRes *resources = drmModeGetResources(card->fd);
    for (int i = 0; resources && i < resources->count_fbs; i++)
        if (!in_use(card, resources, resources->fbs[i]))
            drmModeRmFB(card->fd, resources->fbs[i]);
    drmModeFreeResources(resources);
}

static enum card_state fail(struct kms_card *card, int error)
{
    card->error = error;
    if (error == EACCES || error == EPERM)
        return CARD_DENIED;
    if (error == ENOENT || error == ENOTDIR || error == ENODEV || error == ENXIO)
        return CARD_ABSENT;
    return error == EISDIR ? CARD_UNSUITABLE : CARD_FAILED;
}

static enum card_state start(struct kms_card *card)
{
    uint64_t dumb = 0;
    if (!drmIsKMS(card->fd) || drmGetCap(card->fd, DRM_CAP_DUMB_BUFFER, &dumb) < 0 || !dumb)
        return CARD_UNSUITABLE;
    if (!drmIsMaster(card->fd))
        return CARD_BUSY;
    struct stat node;
    drmVersion *version = fstat(card->fd, &node) == 0 ? drmGetVersion(card->fd) : NULL;
    if (!version)
        return fail(card, errno);
    snprintf(card->driver, sizeof card->driver, "%s", version->name);
    drmFreeVersion(version);
    card->device = node.st_rdev;

    drmSetClientCap(card->fd, DRM_CLIENT_CAP_UNIVERSAL_PLANES, 1);
    card->atomic = drmSetClientCap(card->fd, DRM_CLIENT_CAP_ATOMIC, 1) == 0;
    /* So that no flip of an earlier process is taken for one of ours. */
    card->last_serial = (uintptr_t)now_ns();
    int result = watch_start(&card->watch, card->kms->outputs->loop, card->fd, EPOLLIN, events_ready);
    if (result < 0)
        return fail(card, -result);
    card->changed = true;
    return CARD_EMPTY;
}

static void name_in_store(const struct kms_card *card, char *name, size_t size)
{
    snprintf(name, size, "card%u", minor(card->device));
}

void kms_card_open(struct kms_card *card)
{
    card->fd = open(card->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    card->state = card->fd < 0 ? fail(card, errno) : start(card);
    if (card->state != CARD_EMPTY) {
        /* Only whoever opens a card that has no master becomes its master, so holding on would not help. */
        kms_card_close(card);
        return;
    }
    char name[32];
    name_in_store(card, name, sizeof name);
    service_store_fd(name, card->fd);
}

void kms_card_adopt(struct kms_card *card, struct stored_fd *stored)
{
    struct stat node, held;
    if (stored->fd < 0 || stat(card->path, &node) < 0 || fstat(stored->fd, &held) < 0 ||
        node.st_rdev != held.st_rdev || !kms_card_sound(stored->fd) ||
        fcntl(stored->fd, F_SETFL, O_NONBLOCK) < 0)
        return;
    card->fd = stored->fd;
    card->state = start(card);
    if (card->state != CARD_EMPTY) {
        card->fd = -1;
        return;
    }
    stored->fd = -1;
    log_info("%s: taken over from the last run", card->path);

    /* A framebuffer has its own hold on its memory, so the one on screen loses nothing by this. */
    for (uint32_t handle = 1; handle <= HIGHEST_HANDLE; handle++)
        drmCloseBufferHandle(card->fd, handle);
    kms_card_sweep(card);
}

void kms_card_unstore(const struct kms_card *card)
{
    if (card->fd < 0)
        return;
    char name[32];
    name_in_store(card, name, sizeof name);
    service_drop_fd(name);
}

void kms_card_close(struct kms_card *card)
{
    if (card->fd < 0)
        return;
    struct kms_head *head;
    list_each_safe (head, &card->heads, link)
        kms_head_destroy(head);
    kms_connectors_forget(card);
    watch_stop(&card->watch);
    close(card->fd);
    card->fd = -1;
    card->incomplete = false;
}
