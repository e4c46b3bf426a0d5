/* Keeps the list of cards in step with the device nodes, and says why any of them shows nothing. */
#include "output/kms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/kms_card.h"

/* Why a card shows nothing. */
static const struct excuse {
    const char *brief;   /* for the list of what was tried */
    const char *message; /* NULL if it is put together */
    const char *advice;
    bool passing; /* it can end without any event, so only trying again tells */
} excuses[] = {
    [CARD_WORKING] = {"working", "working", ""},
    [CARD_UNSUITABLE] = {"not a display card", "not a display card with connectors and dumb buffers",
                         "Check that the display's kernel driver is loaded."},
    [CARD_ABSENT] = {"no such device", "no such device",
                     "Check the output setting, and that the display's kernel driver is loaded."},
    [CARD_EMPTY] = {"no monitor", NULL,
                    "Plug a monitor in and switch it on. If it is there already, force its connector in the "
                    "configuration."},
    [CARD_DISABLED] = {"disabled", "the configuration disables every monitor that is connected",
                       "Enable an output in the configuration."},
    [CARD_FAILED] = {"failing", NULL, "Look for the driver's messages in the kernel's log.", true},
    [CARD_DENIED] = {"permission denied", "permission denied; the daemon's user needs the group video",
                     "Add the daemon's user to the group video, and restart it."},
    [CARD_BUSY] = {"another program is the DRM master", "another program is using it (it is the DRM master)",
                   "Stop the desktop, boot splash or player that has the display; rasterd then takes over by "
                   "itself. /sys/kernel/debug/dri/*/clients names it.",
                   true},
};

static void report(const struct kms_card *card)
{
    struct problems *problems = card->kms->outputs->problems;
    const struct excuse *excuse = &excuses[card->state];
    enum problem_level level = excuse->passing ? PROBLEM_WARNING : PROBLEM_NOTE;
    if (card->state == CARD_WORKING)
        problem_clear(problems, card->path);
    else if (card->state == CARD_EMPTY)
        problem_set(problems, card->path, level, excuse->advice, "no monitor is connected to %s",
                    card->sockets);
    else
        problem_set(problems, card->path, level, excuse->advice, "%s",
                    excuse->message ? excuse->message : strerror(card->error));
}

static void destroy_card(struct kms_card *card)
{
    kms_card_close(card);
    list_remove(&card->link);
    free(card);
}

static void forget_card(struct kms_card *card)
{
    kms_card_unstore(card);
    problem_clear(card->kms->outputs->problems, card->path);
    destroy_card(card);
}

static struct kms_card *find_or_add_card(struct kms *kms, const char *path)
{
    struct kms_card *card;
    list_each (card, &kms->cards, link)
        if (strcmp(card->path, path) == 0)
            return card;
    card = calloc(1, sizeof *card);
    if (!card)
        return NULL;
    card->kms = kms;
    card->fd = -1;
    snprintf(card->path, sizeof card->path, "%s", path);
    list_init(&card->heads);
    list_insert_before(&kms->cards, &card->link);
    return card;
}

static void discard_stored(struct kms *kms)
{
    for (int i = 0; i < kms->stored_count; i++) {
        if (kms->stored[i].fd >= 0) {
            close(kms->stored[i].fd);
            service_drop_fd(kms->stored[i].name);
        }
    }
    kms->stored_count = 0;
}

static bool listed(const char *path, char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], path) == 0)
            return true;
    return false;
}

static void scan_card(struct kms_card *card, bool probe)
{
    if (card->fd >= 0 && !kms_card_sound(card->fd)) {
        kms_card_unstore(card);
        kms_card_close(card);
    }
    if (card->fd < 0) {
        kms_card_open(card);
        card->changed = probe = true;
    }
    if (card->fd >= 0 && (card->changed || card->incomplete))
        kms_connectors_scan(card, probe && card->changed);
    card->changed = false;
    report(card);
}

void kms_scan(struct kms *kms, char *const *paths, size_t path_count, bool probe)
{
    struct kms_card *card;
    list_each_safe (card, &kms->cards, link)
        if (!listed(card->path, paths, path_count))
            forget_card(card);

    /* Stored cards are claimed, and the rest let go, before any card is opened and stored under a name anew.
     */
    for (size_t i = 0; i < path_count; i++) {
        card = find_or_add_card(kms, paths[i]);
        for (int at = 0; card && card->fd < 0 && at < kms->stored_count; at++)
            kms_card_adopt(card, &kms->stored[at]);
    }
    discard_stored(kms);

    list_each (card, &kms->cards, link)
        scan_card(card, probe);
}

void kms_changed(struct kms *kms, dev_t device)
{
    struct kms_card *card;
    list_each (card, &kms->cards, link) {
        if (card->fd >= 0 && (!device || card->device == device)) {
            card->changed = true;
            kms_connectors_note_unplugged(card);
        }
    }
}

/* While we hold a dead card, its number and its connectors' names can't go to its successor. */
void kms_drop_removed(struct kms *kms)
{
    struct kms_card *card;
    list_each_safe (card, &kms->cards, link)
        if (card->fd >= 0 && !kms_card_sound(card->fd))
            forget_card(card);
}

bool kms_has_display(const struct kms *kms)
{
    const struct kms_card *card;
    list_each (card, &kms->cards, link)
        if (!list_empty(&card->heads))
            return true;
    return false;
}

bool kms_wants_retry(const struct kms *kms)
{
    const struct kms_card *card;
    list_each (card, &kms->cards, link)
        if (card->incomplete || excuses[card->state].passing)
            return true;
    return false;
}

const char *kms_list_excuses(const struct kms *kms, char *text, size_t size)
{
    enum card_state most_telling = CARD_WORKING;
    const struct kms_card *card;
    list_each (card, &kms->cards, link) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%.80s (%s), ", card->path, excuses[card->state].brief);
        if (card->state > most_telling)
            most_telling = card->state;
    }
    return most_telling == CARD_WORKING ? NULL : excuses[most_telling].advice;
}

void kms_init(struct kms *kms, struct outputs *outputs, void (*failed)(struct kms *kms))
{
    *kms = (struct kms){.outputs = outputs, .failed = failed};
    list_init(&kms->cards);
    kms->stored_count = service_take_stored(kms->stored);
}

void kms_finish(struct kms *kms)
{
    discard_stored(kms);
    struct kms_card *card;
    list_each_safe (card, &kms->cards, link)
        destroy_card(card);
}
