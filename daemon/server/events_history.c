#include "server/events_history.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/limits.h"

void history_init(struct history *history, const struct owner *owner, int64_t origin)
{
    *history = (struct history){.owner = owner, .origin = origin, .seq = origin};
    budget_init(&history->budget, NULL, LIMIT_EVENT_HISTORY_BYTES);
    list_init(&history->link);
    list_init(&history->entries);
    list_init(&history->input.entries);
    list_init(&history->makers);
}

static void forget(struct history_entry *entry)
{
    entry->share->bytes -= sizeof *entry + entry->event.length;
    list_remove(&entry->in_share);
    list_remove(&entry->link);
    budget_free(entry);
}

void history_finish(struct history *history)
{
    struct history_entry *entry;
    list_each_safe (entry, &history->entries, link)
        forget(entry);
    struct history_share *share;
    list_each_safe (share, &history->makers, link)
        free(share);
    list_remove(&history->link);
}

static void note_dropped(struct history *history, enum rasterd_event kind, int64_t seq)
{
    int64_t *dropped = &history->dropped.last[__builtin_ctz(kind)];
    if (seq > *dropped)
        *dropped = seq;
}

/* A finger's motion makes its last one needless, unless something other than motion came between. */
static void forget_last_motion(struct history *history, int finger)
{
    for (struct list *link = history->entries.prev; link != &history->entries; link = link->prev) {
        struct history_entry *entry = list_item(link, entry, link);
        if (entry->event.kind != RASTERD_EVENT_MOTION)
            return;
        if (entry->event.finger == finger) {
            forget(entry);
            return;
        }
    }
}

/* NULL if memory is refused. */
static struct history_share *share_for(struct history *history, const struct event *event)
{
    if (!(event->kind & CLIENT_MADE_KINDS))
        return &history->input;
    struct history_share *share;
    list_each (share, &history->makers, link)
        if (share->maker == event->addressee)
            return share;
    share = malloc(sizeof *share);
    if (share) {
        *share = (struct history_share){.maker = event->addressee};
        list_init(&share->entries);
        list_insert_before(&history->makers, &share->link);
    }
    return share;
}

static bool drop_one(struct history *history)
{
    struct history_share *share, *largest = &history->input;
    list_each (share, &history->makers, link)
        if (share->bytes > largest->bytes)
            largest = share;
    if (!largest->bytes)
        return false;
    struct history_entry *oldest = container_of(largest->entries.next, struct history_entry, in_share);
    note_dropped(history, oldest->event.kind, oldest->seq);
    forget(oldest);
    return true;
}

void history_limit(struct history *history, size_t bytes)
{
    history->budget.limit = bytes;
    while (history->budget.used > bytes && drop_one(history))
        continue;
}

static struct history_entry *make_room(struct history *history, size_t size)
{
    struct history_entry *entry = budget_alloc(&history->budget, size);
    while (!entry && drop_one(history))
        entry = budget_alloc(&history->budget, size);
    return entry;
}

void history_add(struct history *history, const struct event *event)
{
    history->seq++;
    if (event->kind == RASTERD_EVENT_MOTION)
        forget_last_motion(history, event->finger);
    size_t size = sizeof(struct history_entry) + event->length;
    struct history_share *share = event->length ? share_for(history, event) : NULL;
    struct history_entry *entry = share ? make_room(history, size) : NULL;
    if (!entry) {
        note_dropped(history, event->kind, history->seq);
        return;
    }
    *entry = (struct history_entry){.share = share, .seq = history->seq, .event = *event};
    entry->event.text = memcpy(entry->text, event->text, event->length);
    list_insert_before(&history->entries, &entry->link);
    list_insert_before(&share->entries, &entry->in_share);
    share->bytes += size;
}

/* Most readers are near the end, so it looks from there. */
const struct history_entry *history_after(const struct history *history, int64_t seq)
{
    const struct history_entry *first = NULL;
    for (struct list *link = history->entries.prev; link != &history->entries; link = link->prev) {
        const struct history_entry *entry = list_item(link, entry, link);
        if (entry->seq <= seq)
            break;
        first = entry;
    }
    return first;
}

const struct history_entry *history_next(const struct history *history, const struct history_entry *entry)
{
    return entry->link.next == &history->entries ? NULL : list_item(entry->link.next, entry, link);
}

uint32_t history_dropped_after(const struct history *history, int64_t seq, struct history_losses *known)
{
    uint32_t kinds = 0;
    for (size_t bit = 0; bit < ARRAY_LENGTH(known->last); bit++) {
        int64_t last = history->dropped.last[bit];
        kinds |= (uint32_t)(last > seq && last > known->last[bit]) << bit;
    }
    *known = history->dropped;
    return kinds;
}
