#include "base/budget.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/ram.h"
#include "base/shelf.h"
#include "base/spares.h"
#include "base/sweeper.h"

#define HUGE_PAGE ((size_t)2 << 20)
/* malloc's own header and rounding. */
#define HEAP_OVERHEAD 16

/* What a charge leaves free of a limit, in 64ths of it. */
enum { MARGIN_PARTS = 64, CONTENT_MARGIN = 4, MODEST_MARGIN = 8, ORDINARY_MARGIN = 10 };
/* So much of a margin may be used while evicted memory is on its way back. */
enum { ADVANCE = CONTENT_MARGIN / 2 };
/* A user who takes up to this part of the quota is modest. */
enum { MODEST_PART = 64 };

/* Stands just before each block. */
struct header {
    _Alignas(16) struct budget *budget;
    size_t size; /* of the allocation */
    char *allocation;
};

void budget_init(struct budget *budget, struct budget *parent, size_t limit)
{
    *budget = (struct budget){.parent = parent, .limit = limit};
}

void budget_init_user(struct budget *quota, struct budget *content, struct budget *all, size_t limit)
{
    budget_init(quota, all, limit);
    budget_init(content, quota, limit);
    quota->content = content;
}

static size_t alignment_for(size_t size)
{
    return size >= 1024 ? 64 : 16;
}

static size_t overhead_for(size_t size)
{
    return sizeof(struct header) + alignment_for(size) - _Alignof(max_align_t);
}

void budget_keep_spares(struct budget *budget, struct spares *spares, size_t size)
{
    *spares = (struct spares){.size = size + overhead_for(size)};
    budget->spares = spares;
}

static const struct budget *root_of(const struct budget *budget)
{
    static const struct budget none;
    while (budget && budget->parent)
        budget = budget->parent;
    return budget ? budget : &none;
}

struct shelf *budget_shelf(const struct budget *budget)
{
    return root_of(budget)->shelf;
}

static size_t used_of(const struct budget *budget)
{
    return atomic_load_explicit(&budget->used, memory_order_relaxed);
}

static void refund(struct budget *budget, const struct budget *end, size_t size)
{
    for (; budget != end; budget = budget->parent)
        atomic_fetch_sub_explicit(&budget->used, size, memory_order_relaxed);
}

void budget_refund(struct budget *budget, size_t size)
{
    refund(budget, NULL, size);
}

static bool charge_one(struct budget *budget, size_t size, size_t margin)
{
    size_t used = used_of(budget), limit = budget->limit - budget->limit / MARGIN_PARTS * margin;
    do {
        if (size > limit || used > limit - size)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&budget->used, &used, used + size, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

static bool is_content(const struct budget *budget)
{
    return budget->parent && budget->parent->content == budget;
}

/* The margin for the parent of a budget that has been charged with `margin`. */
static size_t margin_above(const struct budget *budget, size_t margin)
{
    if (is_content(budget))
        return CONTENT_MARGIN;
    if (!budget->content || atomic_load_explicit(&budget->privileged, memory_order_relaxed))
        return margin;
    /* A command is judged without the content, which it may be about to remove. */
    size_t modest = budget->limit / MODEST_PART + (margin ? 0 : used_of(budget->content));
    return used_of(budget) <= modest ? MODEST_MARGIN : margin + ORDINARY_MARGIN;
}

static size_t margin_less(size_t margin, size_t advance)
{
    return margin > advance ? margin - advance : 0;
}

/* Returns the budget that refuses (for content, its quota), or NULL with the margin that holds at the top. */
static const struct budget *try_charge(struct budget *budget, size_t size, size_t advance, size_t *margin)
{
    *margin = 0;
    for (struct budget *level = budget; level; level = level->parent) {
        if (!charge_one(level, size, margin_less(*margin, advance))) {
            refund(budget, level, size);
            return is_content(level) ? level->parent : level;
        }
        *margin = margin_above(level, *margin);
    }
    return NULL;
}

static bool charge(struct budget *budget, size_t size, size_t *margin)
{
    const struct budget *full = try_charge(budget, size, 0, margin);
    /* A user's quota may refuse first, and then the budget of all. */
    for (int round = 0; round < 2 && full && (full->content || full->shelf) && size <= full->limit; round++) {
        const struct budget *cleared = full;
        shelf_clear(budget_shelf(full), full);
        full = try_charge(budget, size, 0, margin);
        if (full == cleared) {
            if (shelf_evict_ahead(budget_shelf(full), full) && !try_charge(budget, size, ADVANCE, margin))
                return true;
            shelf_evict(budget_shelf(full), full);
            full = try_charge(budget, size, 0, margin);
        }
    }
    return !full;
}

bool budget_charge(struct budget *budget, size_t size)
{
    return charge(budget, size, &(size_t){0});
}

bool budget_may_map(const struct budget *budget, size_t size)
{
    const struct budget *root = root_of(budget);
    size_t margin = 0;
    /* A shared file is no part of a modest user's little. */
    for (; budget; budget = budget->parent)
        if (budget->content)
            margin = CONTENT_MARGIN + (budget->privileged ? 0 : ORDINARY_MARGIN);
    return ram_may_map(root->ram, size, root->limit / MARGIN_PARTS * margin);
}

bool budget_heap_has_room(const struct budget *budget, size_t size)
{
    return ram_heap_has_room(root_of(budget)->ram, size);
}

/* A large block is fresh from the kernel, and faulting it in page by page takes longer than filling it. */
static void prefer_huge_pages(char *block, size_t size)
{
    /* Whole pages around it: advice for a part would split its mapping, and realloc couldn't move that. */
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    (void)madvise(block - before, before + size, MADV_HUGEPAGE);
}

static char *take_from_heap(const struct budget *root, char *block, size_t had, size_t size, size_t margin)
{
    /* Whatever else has taken the process's memory, there is enough to draw something. */
    struct ram *ram = used_of(root) > root->limit / 8 ? root->ram : NULL;
    size_t part = root->limit / MARGIN_PARTS;
    char *taken = ram_grow(ram, block, had, size, margin * part);
    for (int round = 0; round < 2 && !taken && ram; round++) {
        if (round && shelf_evict_ahead(root->shelf, root) &&
            (taken = ram_grow(ram, block, had, size, margin_less(margin, ADVANCE) * part)))
            break;
        (round ? shelf_evict : shelf_clear)(root->shelf, root);
        if (root->spares)
            ram_note_freed(ram, spares_limit(root->spares, 0));
        taken = ram_grow(ram, block, had, size, margin * part);
    }
    if (taken && size >= 2 * HUGE_PAGE)
        prefer_huge_pages(taken, size);
    return taken;
}

/* Aligned by hand, because glibc's aligned_alloc doesn't reuse a freed block of the same size. */
static char *block_in(char *allocation, size_t size)
{
    char *memory = allocation + sizeof(struct header);
    return memory + (-(uintptr_t)memory & (alignment_for(size) - 1));
}

void *budget_alloc(struct budget *budget, size_t size)
{
    size_t total = size + overhead_for(size), margin;
    if (size > PTRDIFF_MAX || !charge(budget, total + HEAP_OVERHEAD, &margin))
        return NULL;

    const struct budget *root = root_of(budget);
    char *allocation = root->spares ? spares_take(root->spares, total) : NULL;
    if (!allocation && !(allocation = take_from_heap(root, NULL, 0, total, margin))) {
        budget_refund(budget, total + HEAP_OVERHEAD);
        return NULL;
    }
    char *memory = block_in(allocation, size);
    ((struct header *)memory)[-1] = (struct header){budget, total, allocation};
    return memory;
}

void *budget_alloc_array(struct budget *budget, size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : budget_alloc(budget, total);
}

void *budget_zalloc(struct budget *budget, size_t count, size_t size)
{
    void *memory = budget_alloc_array(budget, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

/* The kernel moves a large block's pages, so there is no copy to make or to charge for. */
static void *enlarge(char *memory, size_t had, size_t size)
{
    const struct header old = ((struct header *)memory)[-1];
    size_t total = size + overhead_for(size), offset = (size_t)(memory - old.allocation), margin;
    if (!charge(old.budget, total - old.size, &margin))
        return NULL;
    char *allocation = take_from_heap(root_of(old.budget), old.allocation, old.size, total, margin);
    if (!allocation) {
        budget_refund(old.budget, total - old.size);
        return NULL;
    }
    memory = block_in(allocation, size);
    if (memory != allocation + offset)
        memmove(memory, allocation + offset, had);
    ((struct header *)memory)[-1] = (struct header){old.budget, total, allocation};
    return memory;
}

static void *grow(struct budget *budget, char *old, size_t had, size_t size)
{
    if (had >= 2 * HUGE_PAGE && ((struct header *)old)[-1].size < size)
        return enlarge(old, had, size);
    void *memory = budget_alloc(budget, size);
    if (memory && old) {
        memcpy(memory, old, had);
        budget_free(old);
    }
    return memory;
}

int budget_reserve(struct budget *budget, void *array_pointer, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return 0;
    size_t grown = *capacity < 4 ? 8 : *capacity * 2, bytes;
    if (grown < needed)
        grown = needed;
    if (__builtin_mul_overflow(grown, size, &bytes) || bytes > PTRDIFF_MAX)
        return -ENOMEM;

    void *array;
    memcpy(&array, array_pointer, sizeof array);
    array = grow(budget, array, array ? *capacity * size : 0, bytes);
    if (!array)
        return -ENOMEM;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = grown;
    return 0;
}

static void release(void *memory, const void *top)
{
    const struct budget *root = top;
    const struct header header = ((struct header *)memory)[-1];
    if (!root->spares || !spares_keep(root->spares, header.allocation, header.size)) {
        free(header.allocation);
        ram_note_freed(root->ram, header.size);
    }
    if (root->spares)
        ram_note_freed(root->ram, spares_limit(root->spares, 2 * used_of(root)));
}

void budget_free(void *memory)
{
    if (!memory)
        return;
    const struct header header = ((struct header *)memory)[-1];
    const struct budget *root = root_of(header.budget);
    /* At once, since the caller may be making room for something else. */
    budget_refund(header.budget, header.size + HEAP_OVERHEAD);
    if (header.size < SWEEP_LEAST_BYTES ||
        !sweeper_takes(header.budget, header.size / SWEEP_BLOCK_BYTES, release, memory, root))
        release(memory, root);
}
