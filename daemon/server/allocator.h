/* A budget as the protocol's arenas and buffers take their memory. */
#pragma once

#include "model/layer.h"
#include "protocol/memory.h"

static inline void *allocate_from_budget(void *budget, size_t size)
{
    return budget_alloc(budget, size);
}

static inline struct allocator budget_allocator(struct budget *budget)
{
    return (struct allocator){allocate_from_budget, budget_free, budget};
}

/* For commands and replies, which are no content. */
static inline struct allocator owner_allocator(struct owner *owner)
{
    return budget_allocator(&owner->quota);
}
