/* What the files of the KMS backend share. All of it belongs to the loop's thread. */
#pragma once

#include <xf86drm.h>
#include <xf86drmMode.h>

#include "output/display.h"

struct kms_card {
    struct output_device device;
    struct outputs *outputs;
    char *path;
    char driver[32];
    int fd;
    bool atomic;
    struct watch watch;
    struct list heads;
    uintptr_t last_serial;
};

struct kms_buffer {
    uint32_t handle, framebuffer, pitch;
    uint64_t size;
    uint8_t *memory;
};

/* Which CRTC drives a connector, and how. */
struct kms_route {
    uint32_t connector, crtc;
    int crtc_index;
    drmModeModeInfo mode;
};

/* The primary plane, and the ids of the properties that every frame sets. */
struct kms_plane {
    uint32_t id; /* 0 makes the head use the legacy calls */
    uint32_t framebuffer_property, damage_property;
};

/* One connector with a picture. */
struct kms_head {
    struct display display;
    struct list link; /* in the card's heads */
    struct kms_card *card;
    struct kms_route route;
    struct kms_plane plane;
    struct kms_buffer buffers[OUTPUT_MAX_BUFFERS];
    bool configured; /* the route is set, so a flip is enough */
    /* Names the commit in flight. An event can outlive its head or its process, so it carries no pointer. */
    uintptr_t serial;
    uint32_t last_vblank;
};

/* kms_buffer.c. On failure the buffer is left zeroed, which kms_buffer_finish accepts. */
int kms_buffer_init(struct kms_buffer *buffer, int fd, int width, int height);
void kms_buffer_finish(struct kms_buffer *buffer, int fd);

/* kms_route.c. With `live_only`, it fails unless the connector shows a picture already. */
bool kms_route_find(const struct kms_card *card, const drmModeRes *resources,
                    const drmModeConnector *connector, bool live_only, struct kms_route *route);
/* `live` is the mode now shown, or NULL. The connector has at least one mode. */
drmModeModeInfo kms_mode_choose(const drmModeConnector *connector, const drmModeModeInfo *live,
                                const char *driver);
int kms_mode_refresh_mhz(const drmModeModeInfo *mode);

/* kms_head.c. Creating a head leaves the picture alone: the first commit replaces it. */
int kms_head_create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route);
void kms_head_destroy(struct kms_head *head);
void kms_head_flipped(struct kms_head *head, uint32_t vblank);

/* kms_atomic.c. The plane's id is 0 if the CRTC has no primary plane left. */
struct kms_plane kms_atomic_find_plane(const struct kms_card *card, const struct kms_route *route);
int kms_atomic_commit(const struct kms_head *head, uint32_t framebuffer, const struct box *damage,
                      int damage_count);

static inline void *kms_event_data(const struct kms_head *head)
{
    return (void *)head->serial; // NOLINT(performance-no-int-to-ptr): libdrm's type for an opaque number
}
