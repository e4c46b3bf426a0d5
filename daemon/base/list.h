/* An intrusive, circular, doubly linked list. The head is a link that belongs to no element. */
#pragma once

#include <stdbool.h>

#include "base/util.h"

struct list {
    struct list *prev, *next;
};

static inline void list_init(struct list *link)
{
    link->prev = link->next = link;
}

/* For an element's link: true while it is in no list. */
static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

/* Puts link before another link, or at the end if that is the head. */
static inline void list_insert_before(struct list *before, struct list *link)
{
    link->prev = before->prev;
    link->next = before;
    before->prev->next = link;
    before->prev = link;
}

/* Harmless on an initialized link that is in no list. */
static inline void list_remove(struct list *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
    list_init(link);
}

#define list_item(link, item, member) container_of(link, __typeof__(*(item)), member)

/* `item` is a pointer variable declared by the caller. */
#define list_each(item, head, member)                                                                        \
    for (struct list *at_##item = (head)->next;                                                              \
         at_##item != (head) && ((item) = list_item(at_##item, item, member)); at_##item = at_##item->next)

/* The body may remove `item`, and no other element. */
#define list_each_safe(item, head, member)                                                                   \
    for (struct list *at_##item = (head)->next, *next_##item = at_##item->next;                              \
         at_##item != (head) && ((item) = list_item(at_##item, item, member));                               \
         at_##item = next_##item, next_##item = at_##item->next)
