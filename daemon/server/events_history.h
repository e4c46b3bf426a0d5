/* The latest events that one user may hear, numbered without regard to anyone else's. On the loop's thread.
 */
#pragma once

#include <stdint.h>

#include "base/budget.h"
#include "base/list.h"
#include "protocol/schema.h"

/* A client can cause these as fast as it likes. The others take a device or an administrator. */
#define CLIENT_MADE_KINDS (RASTERD_EVENT_FINISHED | RASTERD_EVENT_FOCUS | RASTERD_EVENT_REFINED)

struct owner;

struct event {
    enum rasterd_event kind;
    int finger; /* of a motion; -1 for the pointer */
    const struct owner *addressee;
    const char *text; /* its line, without number or newline */
    size_t length;
};

/* The entries that one user's commands caused, or with no `maker` all the rest. */
struct history_share {
    struct list link;
    const struct owner *maker;
    struct list entries; /* by `in_share`, the oldest first */
    size_t bytes;
};

/* For each kind's bit, the last number that is no longer kept. */
struct history_losses {
    int64_t last[32];
};

struct history_entry {
    struct list link, in_share;
    struct history_share *share;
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
    struct history_losses dropped;
    struct history_share input;
    struct list makers; /* struct history_share */
};

void history_init(struct history *history, const struct owner *owner, int64_t origin);
void history_finish(struct history *history);

/*
 * Numbers and keeps it. Room is made from the oldest of the largest share, so a flood only pushes itself out.
 * An event with no text counts as dropped at once.
 */
void history_add(struct history *history, const struct event *event);

/* Drops what no longer fits. */
void history_limit(struct history *history, size_t bytes);

/* The first entry with a higher number, and the one after an entry; or NULL. */
const struct history_entry *history_after(const struct history *history, int64_t seq);
const struct history_entry *history_next(const struct history *history, const struct history_entry *entry);

/* The kinds of which an event with a higher number has been dropped, and is not yet `known`. Updates that. */
uint32_t history_dropped_after(const struct history *history, int64_t seq, struct history_losses *known);
