#include "base/ram.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "protocol/limits.h"

#define STATUS_BYTES 8192
/* Trimming walks the whole heap, so it waits until there may be something to find. */
#define WORTH_TRIMMING ((size_t)1 << 20)

static size_t least(size_t a, uint64_t b)
{
    return b < a ? (size_t)b : a;
}

static size_t excess_of(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

/* Without the heap, which may be full. A file that can't be read is empty. */
static void read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

static size_t status_bytes(const char *status, const char *key)
{
    const char *line = strstr(status, key);
    return line ? least(SIZE_MAX, strtoull(line + strlen(key), NULL, 10) * 1024) : 0;
}

/* Pages of files aren't counted as resident: the kernel takes them back when it has to. */
static void measure(size_t taken[RAM_MEASURES])
{
    char status[STATUS_BYTES];
    read_text("/proc/self/status", status, sizeof status);
    taken[RAM_RESIDENT] = status_bytes(status, "\nRssAnon:") + status_bytes(status, "\nRssShmem:") +
                          status_bytes(status, "\nVmPTE:");
    taken[RAM_ADDRESSES] = status_bytes(status, "\nVmSize:");
    taken[RAM_DATA] = status_bytes(status, "\nVmData:");
}

size_t ram_resident(void)
{
    char status[STATUS_BYTES];
    read_text("/proc/self/status", status, sizeof status);
    return status_bytes(status, "\nVmRSS:");
}

/* It shortens `group`. In a container the folders of the inner groups may be missing, and the top is ours. */
static size_t lowest_limit(const char *mounts, const char *hierarchy, char *group, const char *file)
{
    size_t lowest = SIZE_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[PATH_MAX], text[32];
        *end = '\0';
        if (snprintf(path, sizeof path, "%s/%s%s/%s", mounts, hierarchy, group, file) >= (int)sizeof path)
            continue;
        read_text(path, text, sizeof text);
        uint64_t limit = strtoull(text, NULL, 10);
        lowest = limit ? least(lowest, limit) : lowest;
    }
    return lowest;
}

size_t ram_cgroup_limit(const char *membership, const char *mounts)
{
    char text[STATUS_BYTES];
    read_text(membership, text, sizeof text);
    size_t lowest = SIZE_MAX;
    for (char *rest = text, *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && !*controllers) {
            /* Past memory.high the kernel all but stops a process that can't swap. */
            char copy[PATH_MAX];
            (void)snprintf(copy, sizeof copy, "%s", group);
            lowest = least(lowest, lowest_limit(mounts, "", copy, "memory.high"));
            lowest = least(lowest, lowest_limit(mounts, "", group, "memory.max"));
        } else if (group && strstr(controllers, "memory")) {
            lowest = least(lowest, lowest_limit(mounts, controllers, group, "memory.limit_in_bytes"));
        }
    }
    return lowest;
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? least(SIZE_MAX, limit.rlim_cur) : SIZE_MAX;
}

size_t ram_address_limit(void)
{
    return least(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
}

void ram_init(struct ram *ram)
{
    size_t size = least(ram_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup"),
                        (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
    /* The saved state may be in RAM too, and a sixteenth is left for the kernel and for code. */
    *ram = (struct ram){size, {size - size / 100 * LIMIT_STATE_MEMORY_PERCENT - size / 16}};

    size_t taken[RAM_MEASURES];
    measure(taken);
    for (int i = RAM_ADDRESSES; i <= RAM_DATA; i++) {
        size_t limit = resource_limit(i == RAM_ADDRESSES ? RLIMIT_AS : RLIMIT_DATA);
        /* GLib ends the process when it gets no memory, so an eighth is left to libraries and stacks. */
        ram->ceilings[i] = limit == SIZE_MAX ? SIZE_MAX : limit - limit / 8;
        ram->size = least(ram->size, excess_of(limit, taken[i]));
    }
}

void ram_note_freed(struct ram *ram, size_t size)
{
    if (ram && atomic_load_explicit(&ram->freed, memory_order_relaxed) < WORTH_TRIMMING)
        atomic_fetch_add_explicit(&ram->freed, size, memory_order_relaxed);
}

static void trim(struct ram *ram)
{
    atomic_store(&ram->freed, 0);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static bool take_allowance(struct ram *ram, size_t size)
{
    size_t left = atomic_load_explicit(&ram->allowance, memory_order_relaxed);
    do {
        if (size > left)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&ram->allowance, &left, left - size, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

/* Gives a bit for each measure that has no room for `size`, and renews the allowance. */
static unsigned lacking(struct ram *ram, size_t size, size_t margin, size_t taken[RAM_MEASURES])
{
    measure(taken);
    unsigned lacks = 0;
    /* Small, since memory also grows in ways that don't draw on it, and it serves the largest margin. */
    size_t allowance = ram->size / 64;
    for (int i = 0; i < RAM_MEASURES; i++) {
        size_t room = excess_of(ram->ceilings[i], taken[i]);
        lacks |= (unsigned)(excess_of(room, margin) < size) << i;
        allowance = least(allowance, excess_of(excess_of(room, ram->size / 8), size));
    }
    atomic_store_explicit(&ram->allowance, allowance, memory_order_relaxed);
    return lacks;
}

/* A hole in the heap has its addresses already. Only trying tells whether one is large enough. */
static void *take_hole(struct ram *ram, size_t size, const size_t before[RAM_MEASURES])
{
    void *block = malloc(size);
    size_t after[RAM_MEASURES];
    measure(after);
    if (!block || after[RAM_DATA] <= before[RAM_DATA])
        return block;
    free(block);
    trim(ram);
    return NULL;
}

void *ram_grow(struct ram *ram, void *block, size_t had, size_t size, size_t margin)
{
    size_t taken[RAM_MEASURES];
    unsigned lacks = !ram || take_allowance(ram, size - had) ? 0 : lacking(ram, size - had, margin, taken);
    if (lacks && atomic_load(&ram->freed) >= WORTH_TRIMMING) {
        trim(ram);
        lacks = lacking(ram, size - had, margin, taken);
    }
    if (!lacks)
        return block ? realloc(block, size) : malloc(size);
    return block || lacks & 1U << RAM_RESIDENT ? NULL : take_hole(ram, size, taken);
}

bool ram_may_map(struct ram *ram, size_t size, size_t margin)
{
    size_t taken[RAM_MEASURES];
    return !ram || ram->ceilings[RAM_ADDRESSES] == SIZE_MAX ||
           !(lacking(ram, size, margin, taken) & 1U << RAM_ADDRESSES);
}

bool ram_heap_has_room(struct ram *ram, size_t size)
{
    if (!ram || (ram->ceilings[RAM_ADDRESSES] == SIZE_MAX && ram->ceilings[RAM_DATA] == SIZE_MAX))
        return true;
    void *block = ram_grow(ram, NULL, 0, size, 0);
    bool found = block;
    free(block);
    return found;
}
