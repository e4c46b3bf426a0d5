/* What the files of the KMS backend share. All of it belongs to the loop's thread. */
#pragma once

#include <xf86drm.h>
#include <xf86drmMode.h>

#include "output/kms.h"
#include "output/kms_mode.h"

/* Of several cards that show nothing, the one with the later state is likelier to be the one that should. */
enum card_state {
    CARD_WORKING,
    CARD_UNSUITABLE,
    CARD_ABSENT,
    CARD_EMPTY,
    CARD_DISABLED,
    CARD_FAILED,
    CARD_DENIED,
    CARD_BUSY,
};

struct kms_card {
    struct list link;
    struct kms *kms;
    char path[SETTINGS_PATH_SIZE];
    enum card_state state;
    int error; /* the errno behind CARD_FAILED */

    int fd; /* -1 unless we are its master; the rest is valid only then */
    dev_t device;
    char driver[32];
    bool atomic;
    struct watch watch;
    struct list heads;
    uintptr_t last_serial;
    bool changed;     /* since the last scan, perhaps */
    bool incomplete;  /* a monitor has no head for a reason that may pass */
    uint64_t status;  /* a hash of whether each connector was connected at the last scan */
    char sockets[96]; /* the connectors' names, for people */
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

/* The primary plane, or 0 if none is left, and the ids of the properties that every atomic commit sets. */
struct kms_plane {
    uint32_t id;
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
    bool atomic;
    bool configured; /* the route is set, so a flip is enough */
    bool swept;      /* the framebuffer that was on screen before ours is gone */
    bool proven;     /* it has flipped from one frame of ours to another, so its mode works */
    bool refused;    /* the driver keeps refusing its mode, so the next scan tries another */
    struct kms_fallback fallback;
    /* Names the commit in flight. An event can outlive its head or its process, so it carries no pointer. */
    uintptr_t serial;
    uint32_t last_vblank;

    /* What it was made for. */
    struct output_settings settings;
    bool legacy_setting;
    drmModeConnection connection;
    uint64_t monitor; /* a hash of the modes on offer */
    bool replugged;   /* its connector's status has differed since, if only briefly */
};

/* An id of 0 means that the object has no such property. */
struct kms_property {
    uint32_t id;
    uint64_t value;
};

/* kms_card.c. Opening sets the card's state, and puts a usable card into the service manager's store. */
void kms_card_open(struct kms_card *card);
/* If that fd is this card and still works, takes it and leaves -1 in its place. */
void kms_card_adopt(struct kms_card *card, struct stored_fd *stored);
void kms_card_unstore(const struct kms_card *card);
void kms_card_close(struct kms_card *card);
/* Whether the device is still there, and ours. */
bool kms_card_sound(int fd);
/* Removes the framebuffers of no head, except those on screen, since that would switch the display off. */
void kms_card_sweep(const struct kms_card *card);

/* kms_connectors.c. Gives each monitor a head, switches the other CRTCs off, and sets the card's state. */
void kms_connectors_scan(struct kms_card *card, bool probe);
void kms_connectors_note_unplugged(struct kms_card *card);
void kms_connectors_forget(const struct kms_card *card);
void kms_connector_name(const drmModeConnector *connector, char *name, size_t size);
uint64_t kms_connector_monitor(const drmModeConnector *connector);

/* kms_buffer.c. Both leave the framebuffer to kms_card_sweep. A buffer that failed is left zeroed. */
int kms_buffer_init(struct kms_buffer *buffer, int fd, int width, int height, const struct format *format);
void kms_buffer_finish(struct kms_buffer *buffer, int fd);

/*
 * kms_route.c. With `live_only`, it fails unless the connector shows a picture already. The route's mode is
 * the one now shown, or zeros.
 */
bool kms_route_find(const struct kms_card *card, const drmModeRes *resources,
                    const drmModeConnector *connector, bool live_only, struct kms_route *route);
struct kms_plane kms_route_find_plane(const struct kms_card *card, const struct kms_route *route);
void kms_route_switch_off(const struct kms_card *card, uint32_t crtc);
void kms_route_free_unused(const struct kms_card *card, const drmModeRes *resources);

/* kms_head.c. Creating or destroying a head leaves the picture alone: the next first commit replaces it. */
int kms_head_create(struct kms_card *card, const drmModeConnector *connector, const struct kms_route *route);
void kms_head_destroy(struct kms_head *head);
/* Destroys a head that was refused, and makes one with the next mode to try. */
void kms_head_fall_back(struct kms_head *head, const drmModeConnector *connector);

/* kms_commit.c */
extern const struct output_backend kms_backend;
void kms_head_describe(struct kms_head *head);
void kms_head_flipped(struct kms_head *head, uint32_t vblank);

/* kms_atomic.c */
int kms_atomic_commit(const struct kms_head *head, uint32_t framebuffer, const struct box *damage,
                      int damage_count);

/* kms_property.c */
struct kms_property kms_property_find(int fd, uint32_t object, const char *name);
/* Clockwise degrees that make a picture upright on the panel as it is mounted. */
int kms_panel_rotation(int fd, uint32_t connector);

static inline void *kms_event_data(const struct kms_head *head)
{
    return (void *)head->serial; // NOLINT(performance-no-int-to-ptr): libdrm's type for an opaque number
}
