/* Bytes on their way to a client. It belongs to the loop's thread. */
#pragma once

#include <stdint.h>

#include "base/budget.h"
#include "base/list.h"

struct parcel {
    struct list link;
    size_t sent, size, capacity;
    uint8_t bytes[];
};

struct outbox {
    struct list parcels;
    size_t backlog;
};

/* An empty parcel, freed by budget_free or by the outbox that takes it. Any thread may fill it. */
struct parcel *parcel_create(struct budget *budget, size_t capacity);

void outbox_init(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);
void outbox_add(struct outbox *outbox, struct parcel *parcel);
/* 0 or -ENOMEM. */
int outbox_append(struct outbox *outbox, struct budget *budget, const void *bytes, size_t size);

/* Sends what the socket will take. 0, or a negative errno if the client can no longer be reached. */
int outbox_send(struct outbox *outbox, int fd);
