#include "server/outbox.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define PARCEL_CAPACITY 4000

struct parcel *parcel_create(struct budget *budget, size_t capacity)
{
    struct parcel *parcel = budget_alloc(budget, sizeof *parcel + capacity);
    if (parcel)
        *parcel = (struct parcel){.capacity = capacity};
    return parcel;
}

void outbox_init(struct outbox *outbox)
{
    list_init(&outbox->parcels);
    outbox->backlog = 0;
}

void outbox_clear(struct outbox *outbox)
{
    struct parcel *parcel;
    list_each_safe (parcel, &outbox->parcels, link)
        budget_free(parcel);
    outbox_init(outbox);
}

void outbox_add(struct outbox *outbox, struct parcel *parcel)
{
    list_insert_before(&outbox->parcels, &parcel->link);
    outbox->backlog += parcel->size;
}

int outbox_append(struct outbox *outbox, struct budget *budget, const void *bytes, size_t size)
{
    struct parcel *last = list_item(outbox->parcels.prev, last, link);
    if (list_empty(&outbox->parcels) || last->capacity - last->size < size) {
        last = parcel_create(budget, size > PARCEL_CAPACITY ? size : PARCEL_CAPACITY);
        if (!last)
            return -ENOMEM;
        outbox_add(outbox, last);
    }
    memcpy(last->bytes + last->size, bytes, size);
    last->size += size;
    outbox->backlog += size;
    return 0;
}

int outbox_send(struct outbox *outbox, int fd)
{
    struct parcel *parcel;
    list_each_safe (parcel, &outbox->parcels, link) {
        ssize_t sent =
            send(fd, parcel->bytes + parcel->sent, parcel->size - parcel->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0)
            return errno == EAGAIN ? 0 : -errno;
        parcel->sent += (size_t)sent;
        outbox->backlog -= (size_t)sent;
        if (parcel->sent < parcel->size)
            break;
        list_remove(&parcel->link);
        budget_free(parcel);
    }
    return 0;
}
