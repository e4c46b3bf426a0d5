#include "server/events_history.h"

#include <string.h>

#include "protocol/limits.h"

void history_init(struct history *history, const struct owner *owner, int64_t origin)
{
    *history = (struct history){.owner = owner, .origin = origin, .seq = origin};
    budget_init(&history->budget, NULL, LIMIT_EVENT_HISTORY_BYTES);
    list_init(&history->link);
    list_init(&history->entries);
}

static void forget(struct history_entry *entry)
{
    list_remove(&entry->link);
    budget_free(entry);
}

void history_finish(struct history *history)
{
    struct history_entry *entry;
    list_each_safe (entry, &history->entries, link)
        forget(entry);
    list_remove(&history->link);
}

static void note_dropped(struct history *history, enum rasterd_event kind, int64_t seq)
{
    int64_t *dropped = &history->dropped[__builtin_ctz(kind)];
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

static struct history_entry *make_room(struct history *history, size_t size)
{
    struct history_entry *entry = budget_alloc(&history->budget, size), *oldest;
    list_each_safe (oldest, &history->entries, link) {
        if (entry)
            break;
        note_dropped(history, oldest->event.kind, oldest->seq);
        forget(oldest);
        entry = budget_alloc(&history->budget, size);
    }
    return entry;
}

void history_add(struct history *history, const struct event *event)
{
    history->seq++;
    if (event->kind == RASTERD_EVENT_MOTION)
        forget_last_motion(history, event->finger);
    struct history_entry *entry = event->length ? make_room(history, sizeof *entry + event->length) : NULL;
    if (!entry) {
        note_dropped(history, event->kind, history->seq);
        return;
    }
    *entry = (struct history_entry){.seq = history->seq, .event = *event};
    entry->event.text = memcpy(entry->text, event->text, event->length);
    list_insert_before(&history->entries, &entry->link);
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

uint32_t history_dropped_after(const struct history *history, int64_t seq)
{
    uint32_t kinds = 0;
    for (size_t bit = 0; bit < ARRAY_LENGTH(history->dropped); bit++)
        kinds |= (uint32_t)(history->dropped[bit] > seq) << bit;
    return kinds;
}
