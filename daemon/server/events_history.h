/* The latest events that one user may hear, numbered without regard to anyone else's. On the loop's thread.
 */
#pragma once

#include <stdint.h>

#include "base/budget.h"
#include "base/list.h"
#include "protocol/schema.h"

struct owner;

struct event {
    enum rasterd_event kind;
    int finger; /* of a motion; -1 for the pointer */
    const struct owner *addressee;
    const char *text; /* its line, without number or newline */
    size_t length;
};

struct history_entry {
    struct list link;
    int64_t seq;
    struct event event;
    char text[];
};

struct history {
    struct list link;
    const struct owner *owner;
    struct budget budget; /* of its own, so that a user who is out of memory for pictures still gets taps */
    struct list entries;  /* the oldest first */
    int64_t origin;       /* numbers up to this one were an earlier daemon's */
    int64_t seq;
    int64_t dropped[32]; /* for each kind's bit, the last number that is no longer kept */
};

void history_init(struct history *history, const struct owner *owner, int64_t origin);
void history_finish(struct history *history);

/* Numbers and keeps it, dropping the oldest for room. An event with no text counts as dropped at once. */
void history_add(struct history *history, const struct event *event);

/* The first entry with a higher number, and the one after an entry; or NULL. */
const struct history_entry *history_after(const struct history *history, int64_t seq);
const struct history_entry *history_next(const struct history *history, const struct history_entry *entry);

/* The kinds of which an event with a higher number has been dropped. */
uint32_t history_dropped_after(const struct history *history, int64_t seq);
