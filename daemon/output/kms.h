/* Displays driven through DRM/KMS, with dumb buffers. All of it belongs to the loop's thread. */
#pragma once

#include <sys/types.h>

#include "output/display.h"
#include "system/service.h"

/* The cards that were found, usable or not. */
struct kms {
    struct outputs *outputs;
    struct list cards;
    /* Asks for a kms_scan soon, since a card has stopped working. */
    void (*failed)(struct kms *kms);
    /* What the last process left, until the first scan is over. */
    struct stored_fd stored[SERVICE_MAX_STORED];
    int stored_count;
    uint64_t changes; /* counts the displays that came or went */
};

void kms_init(struct kms *kms, struct outputs *outputs, void (*failed)(struct kms *kms));
/* Where the service manager holds a card, its picture stays up for the next process. */
void kms_finish(struct kms *kms);

/*
 * Brings the cards and their displays into line with the device nodes at `paths`, the monitors and the
 * settings. Only cards that kms_changed has named are looked at closely, and without `probe` only if a
 * connector's status differs. Like kms_drop_removed, it is for a task.
 */
void kms_scan(struct kms *kms, char *const *paths, size_t path_count, bool probe);

/* `device` is 0 for all cards. This is quick. */
void kms_changed(struct kms *kms, dev_t device);
/* Lets go of the cards whose driver is gone. */
void kms_drop_removed(struct kms *kms);

bool kms_has_display(const struct kms *kms);
/* Whether a scan without any event could help. */
bool kms_wants_retry(const struct kms *kms);
/* Adds "PATH (why not), " for each card to the string in `text`, and returns the best advice, or NULL. */
const char *kms_list_excuses(const struct kms *kms, char *text, size_t size);
