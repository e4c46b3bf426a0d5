#include "base/budget.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/spares.h"

#define HUGE_PAGE ((size_t)2 << 20)

/* Stands just before each block. */
struct header {
    _Alignas(16) struct budget *budget;
    size_t charged;
    void *allocation;
};

void budget_init(struct budget *budget, struct budget *parent, size_t limit)
{
    *budget = (struct budget){.parent = parent, .limit = limit};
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

static struct budget *root_of(struct budget *budget)
{
    while (budget && budget->parent)
        budget = budget->parent;
    return budget;
}

static void refund(struct budget *budget, const struct budget *end, size_t size)
{
    for (; budget != end; budget = budget->parent)
        atomic_fetch_sub_explicit(&budget->used, size, memory_order_relaxed);
}

static bool charge_one(struct budget *budget, size_t size)
{
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    do {
        if (size > budget->limit || used > budget->limit - size)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&budget->used, &used, used + size, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

static bool charge(struct budget *budget, size_t size)
{
    for (struct budget *level = budget; level; level = level->parent) {
        if (!charge_one(level, size)) {
            refund(budget, level, size);
            return false;
        }
    }
    return true;
}

/* A large block is fresh from the kernel, and faulting it in page by page takes longer than filling it. */
static void prefer_huge_pages(char *block, size_t size)
{
    size_t skipped = -(uintptr_t)block % HUGE_PAGE;
    (void)madvise(block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* Aligned by hand, because glibc's aligned_alloc doesn't reuse a freed block of the same size. */
void *budget_alloc(struct budget *budget, size_t size)
{
    size_t total;
    if (__builtin_add_overflow(size, overhead_for(size), &total) || !charge(budget, total))
        return NULL;

    const struct budget *root = root_of(budget);
    char *allocation = root && root->spares ? spares_malloc(root->spares, total) : malloc(total);
    if (!allocation) {
        refund(budget, NULL, total);
        return NULL;
    }
    if (total >= 2 * HUGE_PAGE)
        prefer_huge_pages(allocation, total);
    char *memory = allocation + sizeof(struct header);
    memory += -(uintptr_t)memory & (alignment_for(size) - 1);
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

char *budget_strdup(struct budget *budget, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = budget_alloc(budget, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

int budget_reserve(struct budget *budget, void *array_pointer, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return 0;
    size_t grown = *capacity < 4 ? 8 : *capacity * 2;
    if (grown < needed)
        grown = needed;

    void *old, *new = budget_alloc_array(budget, grown, size);
    if (!new)
        return -ENOMEM;
    memcpy(&old, array_pointer, sizeof old);
    if (old)
        memcpy(new, old, *capacity * size);
    budget_free(old);
    memcpy(array_pointer, &new, sizeof new);
    *capacity = grown;
    return 0;
}

void budget_free(void *memory)
{
    if (!memory)
        return;
    const struct header *header = (struct header *)memory - 1;
    const struct budget *root = root_of(header->budget);
    refund(header->budget, NULL, header->charged);
    if (!root || !root->spares) {
        free(header->allocation);
        return;
    }
    spares_free(root->spares, header->allocation, header->charged);
    spares_limit(root->spares, 2 * atomic_load_explicit(&root->used, memory_order_relaxed));
}

static bool read_line_starting(const char *path, const char *prefix, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    (void)fclose(file);
    return found;
}

size_t budget_system_memory(void)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

    char group[PATH_MAX];
    if (read_line_starting("/proc/self/cgroup", "0::", group, sizeof group)) {
        /* The limit of any enclosing group binds us too. */
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            char path[PATH_MAX + 32], text[32];
            *end = '\0';
            (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + 3);
            uint64_t limit = read_line_starting(path, "", text, sizeof text) ? strtoull(text, NULL, 10) : 0;
            if (limit && limit < memory)
                memory = limit;
        }
    }
    return memory < SIZE_MAX ? (size_t)memory : SIZE_MAX;
}

size_t budget_resident_memory(void)
{
    char line[64];
    bool found = read_line_starting("/proc/self/status", "VmRSS:", line, sizeof line);
    return found ? (size_t)strtoull(line + strlen("VmRSS:"), NULL, 10) * 1024 : 0;
}
