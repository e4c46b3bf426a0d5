#include "failing.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/spares.h"
#include "base/util.h"
#include "protocol/memory.h"
#include "wrap.h"

/* A wrapper has no argument to find this by. One thread allocates at a time; see lockstep.h. */
static struct {
    struct failure failure;
    atomic_long asked, live;
    void *stack[16];
    int depth;
} state;

void failing_begin(struct failure failure)
{
    state.failure = failure;
    state.asked = 0;
    state.depth = 0;
}

long failing_end(void)
{
    state.failure.nth = 0;
    return state.asked;
}

void failing_print_stack(void)
{
    backtrace_symbols_fd(state.stack, state.depth, STDERR_FILENO);
}

long failing_live_blocks(void)
{
    return state.live;
}

static bool fails(void)
{
    long count = ++state.asked, nth = state.failure.nth;
    if (!nth || count < nth || (count > nth && !state.failure.lasting))
        return false;
    if (count == nth)
        state.depth = backtrace(state.stack, ARRAY_LENGTH(state.stack));
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    state.live += block != NULL;
    return block;
}

WRAPPED(malloc);
void *wrap_malloc(size_t size)
{
    return fails() ? NULL : counted(real_malloc(size));
}

WRAPPED(calloc);
void *wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : counted(real_calloc(count, size));
}

WRAPPED(realloc);
void *wrap_realloc(void *block, size_t size)
{
    if (!block)
        return wrap_malloc(size);
    return fails() ? NULL : real_realloc(block, size);
}

WRAPPED(reallocarray);
void *wrap_reallocarray(void *block, size_t count, size_t size)
{
    return wrap_realloc(block, count * size);
}

WRAPPED(strdup);
char *wrap_strdup(const char *text)
{
    return fails() ? NULL : counted(real_strdup(text));
}

WRAPPED(scandirat64);
int wrap_scandirat64(int fd, const char *path, struct dirent64 ***entries,
                     int (*select)(const struct dirent64 *),
                     int (*compare)(const struct dirent64 **, const struct dirent64 **))
{
    int count = fails() ? -1 : real_scandirat64(fd, path, entries, select, compare);
    if (count > 0)
        state.live += count + 1;
    return count;
}

WRAPPED(free);
void wrap_free(void *block)
{
    state.live -= block != NULL;
    real_free(block);
}

WRAPPED(mmap64);
void *wrap_mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    void *mapping = fails() ? MAP_FAILED : real_mmap64(address, size, protection, flags, fd, offset);
    state.live += mapping != MAP_FAILED;
    return mapping;
}

WRAPPED(munmap);
int wrap_munmap(void *address, size_t size)
{
    state.live--;
    return real_munmap(address, size);
}

/* Spare tiles and room left in an arena would hide a failure that can happen at another time. */

WRAPPED(spares_keep);
bool wrap_spares_keep(struct spares *spares, void *block, size_t size)
{
    return false;
}

WRAPPED(arena_alloc);
void *wrap_arena_alloc(struct arena *arena, size_t size)
{
    return fails() ? NULL : real_arena_alloc(arena, size);
}

WRAPPED(arena_copy);
void *wrap_arena_copy(struct arena *arena, const void *data, size_t size)
{
    return fails() ? NULL : real_arena_copy(arena, data, size);
}

WRAPPED(arena_string);
char *wrap_arena_string(struct arena *arena, const char *text, size_t length)
{
    return fails() ? NULL : real_arena_string(arena, text, length);
}

/* What takes the kernel's memory. */

WRAPPED(pthread_create);
int wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data)
{
    return fails() ? EAGAIN : real_pthread_create(thread, attributes, run, data);
}

WRAPPED(epoll_ctl);
int wrap_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
    return operation == EPOLL_CTL_ADD && fails() ? -1 : real_epoll_ctl(epoll, operation, fd, event);
}

WRAPPED(accept4);
int wrap_accept4(int fd, __SOCKADDR_ARG address, socklen_t *size, int flags)
{
    return fails() ? -1 : real_accept4(fd, address, size, flags);
}
