/*
 * The memory that the process may have, and what it really takes. Budgets count blocks that are in use; holes
 * in the heap, stacks and libraries' memory show only in the kernel's figures. Any thread may call these.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum ram_measure { RAM_RESIDENT, RAM_ADDRESSES, RAM_DATA, RAM_MEASURES };

struct ram {
    size_t size;                   /* what the limits on users are shares of */
    size_t ceilings[RAM_MEASURES]; /* SIZE_MAX for none */
    atomic_size_t allowance;       /* may be taken before the kernel is asked again */
    atomic_size_t freed;           /* since the heap was last trimmed */
};

/* Takes the least of the machine's memory, our cgroups' limits, and what RLIMIT_AS and RLIMIT_DATA leave. */
void ram_init(struct ram *ram);

/*
 * realloc, which fails rather than bring the process within `margin` bytes of a ceiling. The block has `had`
 * bytes, and is NULL if that is 0. A NULL `ram` has no ceilings. No margin is over an eighth of its size.
 */
void *ram_grow(struct ram *ram, void *block, size_t had, size_t size, size_t margin);
void ram_note_freed(struct ram *ram, size_t size);

/* For libraries that can't survive running into RLIMIT_AS or RLIMIT_DATA. Both accept NULL. */
bool ram_may_map(struct ram *ram, size_t size, size_t margin);
bool ram_heap_has_room(struct ram *ram, size_t size);

/* The lowest limit, or SIZE_MAX, of the groups in a /proc/self/cgroup and those around them. */
size_t ram_cgroup_limit(const char *membership, const char *mounts);
/* The lower of RLIMIT_AS and RLIMIT_DATA, or SIZE_MAX. Thread stacks count in full against both. */
size_t ram_address_limit(void);
/* What this process holds in RAM, or 0 without /proc. */
size_t ram_resident(void);
